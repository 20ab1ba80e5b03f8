import sys
from pathlib import Path

import pytest

from goaltui.guard.workspace.inotify import Inotify
from tests.support.builder import ODD_NAMES, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is watched")


def test_every_change_is_reported_once_and_no_reading(project):
    write(project, dict.fromkeys(["read", "a/written", "a/private", "a/moved", "gone"], "1"))
    inotify = Inotify(project, ["", "a"])
    odd = [name for name in ODD_NAMES if "/" not in name]
    write(project, dict.fromkeys(["a/written", *odd], "2"))
    (project / "read").read_text()
    (project / "a/private").chmod(0o600)
    (project / "a/moved").rename(project / "arrived")
    (project / "gone").unlink()
    assert inotify.changed() == {"a/written", "a/private", "a/moved", "arrived", "gone", *odd}
    assert not inotify.changed()


def test_more_changes_than_the_kernel_keeps_are_an_error(project):
    if (kept := int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())) > 100_000:
        pytest.skip("this kernel keeps too many")
    write(project, {"0": "", "1": ""})
    inotify = Inotify(project, [""])
    for number in range(kept + 1):
        (project / str(number % 2)).touch()
    with pytest.raises(OSError, match="Too much"):
        inotify.changed()
