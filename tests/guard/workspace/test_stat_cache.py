import os

from goaltui.guard.workspace import stat_cache
from goaltui.guard.workspace.disk import signature_of
from goaltui.guard.workspace.objects import Objects
from tests.support.builder import ODD_NAMES, let_files_rest, write


def test_git_vouches_for_just_the_files_that_nothing_has_touched(project, storage, monkeypatch):
    monkeypatch.setattr(stat_cache, "MIN_FILES", 5)
    still = [*ODD_NAMES, "empty", "script", "link", "a-b", "a/b", "a.b", "deep/" * 100 + "file"]
    touched = ["rewritten", "private", "gone", "replaced", "moved/file"]
    write(project, dict.fromkeys({*still, *touched} - {"link"}, "1") | {"empty": ""})
    (project / "script").chmod(0o755)
    (project / "link").symlink_to("nowhere")
    let_files_rest()
    write(project, {"young": "1"})
    statuses = {path: (project / path).lstat() for path in (*still, *touched, "young")}
    signatures = {path: signature_of(status) for path, status in statuses.items()}
    Objects(storage).create()
    cache = stat_cache.StatCache(project, storage)
    assert cache.untouched(signatures).keys() - {"young"} == {*still, *touched}

    write(project, {"rewritten": "2", "young": "2", "other": "1"})
    os.utime(project / "rewritten", ns=(0, statuses["rewritten"].st_mtime_ns))
    (project / "private").chmod(0o600)
    (project / "gone").unlink()
    (project / "other").replace(project / "replaced")
    (project / "moved").rename(project / "elsewhere")
    (project / "moved").symlink_to("elsewhere")
    assert cache.untouched(signatures) == {path: statuses[path].st_mode for path in still}
    assert "empty" not in cache.untouched(signatures | {"empty": 1})
