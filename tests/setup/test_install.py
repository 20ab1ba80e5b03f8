import json
import re

import pytest

from goaltui.opencode.folders import config_folder
from goaltui.setup import install as installer
from goaltui.setup.install import (
    ENTRY,
    MANIFEST,
    PLUGIN,
    RECEIPT,
    Action,
    InstallError,
    State,
    install,
    installed,
    refresh,
    uninstall,
)
from tests.rig import Rig, script, until

AGENT, COMMAND = "agents/goal-reviewer.md", "commands/goal-plan.md"
BRIDGE = b"""import { readFileSync } from "node:fs"
export default { id: "goaltui", async setup(ctx) {
    const name = readFileSync(new URL("manifest.json", import.meta.url), "utf8")
    await ctx.command.transform((all) => all.add({ name, description: "", execute() {} }))
} }"""


@pytest.fixture
def release(monkeypatch):
    """The files that the package ships. Changing them stands for an upgrade."""
    files = {ENTRY: b"entry\n", f"{PLUGIN}/peer.js": b"peer\n", AGENT: b"review\n", COMMAND: b"plan\n"}
    monkeypatch.setattr(installer, "shipped_files", files.copy)
    return files


@pytest.fixture
def root(home):
    return config_folder()


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def actions(steps, root):
    """Without the files that were already right."""
    return {
        step.path.relative_to(root).as_posix(): step.action
        for step in steps
        if step.action is not Action.UNCHANGED
    }


def test_installing_writes_each_file_and_the_entry_last(release, root):
    assert installed().state is State.MISSING

    steps = install()

    assert actions(steps, root) == dict.fromkeys(release, Action.CREATE)
    assert steps[-1].path == root / ENTRY
    assert contents(root) == {**release, RECEIPT: (root / RECEIPT).read_bytes()}
    assert installed().state is State.CURRENT


def test_a_repeat_touches_nothing(release, root):
    def stamps():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in root.rglob("*")}

    install()
    before = stamps()

    assert actions(install() + refresh(root / PLUGIN), root) == {}
    assert stamps() == before


def test_a_dry_run_tells_what_the_real_one_does(release, root):
    planned = install(dry_run=True)
    assert not root.exists()
    assert planned == install()

    planned = uninstall(dry_run=True)
    assert installed().state is State.CURRENT
    assert planned == uninstall()


def test_a_project_install_stays_in_the_project_and_leaves_no_trace(release, root, tmp_path):
    install(tmp_path)
    assert (installed(tmp_path).state, installed().state) == (State.CURRENT, State.MISSING)

    uninstall(tmp_path)
    assert list(tmp_path.iterdir()) == []
    assert uninstall(tmp_path) == []
    assert not root.exists()


@pytest.mark.parametrize("upgrade", [lambda _: install(), lambda root: refresh(root / PLUGIN)])
def test_an_upgrade_replaces_adds_and_removes_but_keeps_the_users_edits(release, root, upgrade):
    install()
    (root / AGENT).write_bytes(b"mine\n")
    del release[COMMAND]
    release |= {ENTRY: b"entry 2\n", AGENT: b"review 2\n", "commands/new.md": b"new\n"}
    assert installed().state is State.OUTDATED

    assert actions(upgrade(root), root) == {
        ENTRY: Action.UPDATE,
        AGENT: Action.KEEP_CHANGED,
        COMMAND: Action.REMOVE,
        "commands/new.md": Action.CREATE,
    }
    assert contents(root).items() >= {**release, AGENT: b"mine\n"}.items()
    assert not (root / COMMAND).exists()
    assert (installed().state, installed().kept) == (State.CURRENT, (root / AGENT,))

    (root / AGENT).write_bytes(b"review\n")
    assert actions(upgrade(root), root) == {AGENT: Action.UPDATE}


def test_uninstalling_leaves_all_that_is_the_users(release, root):
    theirs = {COMMAND: b"was here first\n", "opencode.json": b"{}", f"{PLUGIN}/notes.txt": b"notes"}
    for name, content in theirs.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    assert actions(install(), root)[COMMAND] is Action.KEEP_FOREIGN
    (root / AGENT).write_bytes(b"mine\n")

    assert actions(uninstall(), root)[AGENT] is Action.KEEP_CHANGED
    assert contents(root) == {**theirs, AGENT: b"mine\n"}


def test_only_an_explicit_install_brings_a_deleted_command_back(release, root):
    install()
    (root / COMMAND).unlink()

    for _ in range(2):
        refresh(root / PLUGIN)
        assert not (root / COMMAND).exists()
    assert actions(install(), root) == {COMMAND: Action.CREATE}


def test_refresh_never_makes_a_new_install(release, root, tmp_path):
    assert refresh(root / PLUGIN) == refresh(tmp_path / "assets/plugin") == []
    assert contents(root) == contents(tmp_path) == {}


def test_windows_line_ends_are_no_edit(release, root):
    install()
    (root / AGENT).write_bytes(b"review\r\n")
    release[AGENT] = b"review 2\n"

    assert actions(install(), root) == {AGENT: Action.UPDATE}


def test_a_link_of_the_users_stays_a_link(release, root, tmp_path):
    install()
    (root / AGENT).symlink_to((root / AGENT).rename(tmp_path / "dotfile.md"))
    release[AGENT] = b"review 2\n"

    assert actions(install(), root) == {AGENT: Action.KEEP_CHANGED}
    assert (root / AGENT).is_symlink()


@pytest.mark.parametrize("damage", [b"", b"[]", b"{", b"\xff\xfe\xfd"])
def test_a_damaged_receipt_is_rebuilt_without_losing_edits(release, root, damage):
    install()
    (root / AGENT).write_bytes(b"mine\n")
    (root / RECEIPT).write_bytes(damage)

    install()
    uninstall()

    assert contents(root) == {AGENT: b"mine\n"}


def test_uninstalling_needs_no_receipt(release, root):
    install()
    (root / RECEIPT).unlink()
    uninstall()
    assert not root.exists()


def test_a_receipt_cannot_name_a_file_elsewhere(release, tmp_path):
    install(tmp_path)
    (tmp_path / "work.md").write_bytes(release[AGENT])
    file = tmp_path / ".opencode" / RECEIPT
    receipt = json.loads(file.read_text())
    for name in ("../work.md", "agents/../../work.md", str(tmp_path / "work.md")):
        receipt[name] = receipt[AGENT]
    file.write_text(json.dumps(receipt))

    uninstall(tmp_path)

    assert contents(tmp_path) == {"work.md": release[AGENT]}


def test_a_failure_halfway_names_the_path_and_can_be_undone(release, root):
    root.mkdir(parents=True)
    (root / "commands").write_bytes(b"a file")

    with pytest.raises(InstallError, match=re.escape(str(root / "commands"))):
        install()
    uninstall()

    assert contents(root) == {"commands": b"a file"}


def test_a_project_must_exist(release, tmp_path):
    with pytest.raises(InstallError, match="is not a folder"):
        install(tmp_path / "typo")


@pytest.mark.parametrize("scope", ["global", "project"])
def test_a_running_host_follows_install_upgrade_and_uninstall(release, version, scope, monkeypatch):
    with Rig(script(), version) as rig:

        def commands():
            return {command["name"] for command in rig.api("GET", "/api/command")["data"]}

        monkeypatch.setenv("XDG_CONFIG_HOME", rig.env["XDG_CONFIG_HOME"])
        project = rig.project if scope == "project" else None
        rig.start()
        rig.load()

        release |= {ENTRY: BRIDGE, MANIFEST: b"first"}
        install(project)
        assert until(lambda: commands() >= {"first", "goal-plan"})

        release[MANIFEST] = b"second"
        refresh(installed(project).plugin_folder)
        assert until(lambda: "second" in commands())

        uninstall(project)
        assert until(lambda: not commands() & {"second", "goal-plan"})
