"""On a real disk. The project and the home folder both lie inside the temp folder here."""

import pytest

from goaltui import paths
from goaltui.guard.safety.policy import Policy
from goaltui.guard.safety.touches import Wholesale


@pytest.fixture
def project(tmp_path, home):
    root = tmp_path / "my project"
    for name in (
        ".git/HEAD",
        "src/app.py",
        "tests/unit/test_app.py",
        "package.json",
        "node_modules/a/package.json",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "outside").symlink_to(home)
    (root / "dangling").symlink_to(home / "new.txt")
    (root / "repository").symlink_to(root / ".git")
    return root


@pytest.fixture
def policy(project):
    return Policy.for_project(project)


@pytest.mark.parametrize("path", ["app.py", "../new/a.txt", "../.gitignore", "../../scratch.txt", "[id].tsx"])
def test_edits_inside_and_in_the_temp_folder_are_allowed(policy, project, path):
    assert not policy.check_write(path, project / "src").refusal


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("/etc/hosts", "outside the project"),
        ("~/.bashrc", "outside the project"),
        ("outside/a.txt", "outside the project"),
        ("dangling", "outside the project"),
        (".git/config", "git's own data"),
        ("repository/HEAD", "git's own data"),
        ("opencode.jsonc", "OpenCode"),
        ("src/.opencode/plugin/a.js", "OpenCode"),
        ("a\0b", "not a valid path"),
        pytest.param("a/" * 5000, "too long", id="long"),
    ],
)
def test_other_edits_are_denied(policy, project, path, why):
    assert why in policy.check_write(path, project).refusal


def test_a_project_reached_through_a_link(project, home):
    link = home / "link"
    link.symlink_to(project)
    policy = Policy.for_project(link)
    assert not policy.check_write("src/app.py", link).refusal
    assert policy.check_command(f"rm -rf '{project}'", link).refusal


def test_allow_write_opens_only_that_folder(project):
    policy = Policy.for_project(project, allow_write=["~/data"])
    assert not policy.check_write("~/data/a", project).refusal
    assert not policy.check_command("rm -rf ~/data/old", project).refusal
    assert policy.check_write("~/database", project).refusal
    assert policy.check_command("git -C ~/data reset --hard", project).refusal


def test_own_files_stay_closed_inside_writable_folders(project, home):
    policy = Policy.for_project(project, allow_write=[str(home)])
    for path in (paths.config_file(), paths.state_folder() / "a", home / ".config/opencode/plugin/a.js"):
        assert "OpenCode or goaltui" in policy.check_write(str(path), project).refusal
        assert policy.check_command(f"rm -rf '{path.parent.parent}'", project).refusal
    assert policy.check_command("rm -rf ~/.config/open*", project).refusal
    assert not policy.check_write("~/.config/other", project).refusal


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("rm outside", True),
        ("ln -sfn src outside", True),
        ("rm -rf outside/", False),
        ("cp package.json outside", False),
        ("echo a > dangling", False),
        ("cd outside && touch a", False),
        ("rm -rf ../other*", True),
        ("rm -rf ../my*", False),
        ("rm -rf ..", False),
        ("mv -t ../elsewhere *", False),
        ("mv -t src *", True),
        ("ln -s -t outside src", False),
        ('rm -rf "$PWD"/src', True),
        ("cd src; rm -rf *", True),
        ("cd missing; rm -rf *", False),
        ("cd missing && rm -rf *", True),
        ("cd missing || exit; rm -rf *", True),
        ("mkdir new; cd new; rm -rf *", True),
    ],
)
def test_commands_meet_the_real_disk(policy, project, command, allowed):
    assert bool(policy.check_command(command, project).refusal) != allowed


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("echo a >> tests/unit/test_new.py", False),
        ("rm -r tests", False),
        ("mv tests old", False),
        ("sed -i s/a/b/ *.json", False),
        ("cp /tmp/package.json .", False),
        ("cp -t . /tmp/package.json", False),
        ("mv --target-directory=. /tmp/package.json", False),
        ("cp -t src package.json.bak", True),
        ("git checkout HEAD~1 -- tests", False),
        ("cp package.json package.json.bak", True),
        ("rm -r src node_modules *.log", True),
        ("cd tests/unit && git commit -m a", True),
    ],
)
def test_protected_paths(project, command, allowed):
    policy = Policy.for_project(project, protect=["tests/unit/", "package.json"])
    reason = policy.check_command(command, project).refusal
    assert not reason if allowed else "protected" in reason


def test_protected_files_cannot_be_edited(project):
    policy = Policy.for_project(project, protect=["tests"])
    assert "protected" in policy.check_write("../tests/a.py", project / "src").refusal
    assert not policy.check_write("a.py", project / "src").refusal


@pytest.mark.parametrize(
    ("command", "discards"),
    [
        ("git checkout src/app.py", True),
        ("cd src && git restore app.py", True),
        ("git clean -fd src", True),
        ("git checkout main", False),
        ("git restore --staged src/app.py", False),
        ("git restore src/app.py && git reset --hard", False),
        ("git restore 'src", False),
    ],
)
def test_discards_files(policy, project, command, discards):
    assert policy.check_command(command, project).discards_files == discards


def test_a_verdict_follows_changes_on_disk(policy, project, home):
    assert not policy.check_command("touch later/a", project).refusal
    (project / "later").symlink_to(home)
    assert policy.check_command("touch later/a", project).refusal


@pytest.mark.parametrize(
    ("command", "drops"),
    [
        ("git reset --hard HEAD^", Wholesale(tracked=True, commit="HEAD^")),
        ("cd src && git checkout -- .", Wholesale(tracked=True)),
        ("git status && git reset --hard && git clean -fdx", Wholesale(True, True, True)),
        ("git clean -fX", Wholesale(ignored=True)),
        ("git reset --hard; rm -rf ~/a", None),
        ("git add -A && git reset --hard", None),
        ("git reset --hard $COMMIT", None),
        ("git -C node_modules/a reset --hard", None),
        ("git clean -ffd", None),
        ("git checkout -f other", None),
        ("git stash drop", None),
    ],
)
def test_a_wholesale_discard_says_what_a_checkpoint_must_hold(policy, project, command, drops):
    (project / "node_modules/a/.git").mkdir()
    verdict = policy.check_command(command, project)
    assert verdict.reason
    assert verdict.wholesale == drops


def test_a_permitted_discard_still_asks_for_a_checkpoint(project):
    verdict = Policy.for_project(project, allow=["git reset"]).check_command("git reset --hard", project)
    assert (verdict.reason, verdict.discards_files) == ("", True)


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("rm src/app.py", False),
        ("rm src/*.py", False),
        ("rm -r src", False),
        ("echo a > src/app.py", False),
        ("mv package.json src/app.py", False),
        ("git clean -fdx tests", False),
        ("rm -r tests/unit", False),
        ("mv src/app.py src/old.py", True),
        ("cp src/app.py tests/new.py", True),
        ("rm -rf src/*.log tests/cache", True),
    ],
)
def test_what_has_no_copy_cannot_be_destroyed(project, command, allowed):
    policy = Policy.for_project(project, irreplaceable=["src/app.py", "tests/"])
    reason = policy.check_command(command, project).reason
    assert not reason if allowed else "no copy" in reason


@pytest.mark.parametrize(
    ("tool", "arguments", "allowed"),
    [
        ("fs_write_file", {"path": "/etc/hosts", "content": "a"}, False),
        ("fs_editFile", {"filePath": "~/.bashrc"}, False),
        ("fs_move_file", {"source": "~/a", "destination": "a"}, False),
        ("fs_delete", {"paths": ["a", ".git"]}, False),
        ("browser_pdf", {"output_path": "outside/a.pdf"}, False),
        ("fs_write_file", {"path": "src/new.py", "content": "/etc/hosts"}, True),
        ("fs_copy_file", {"source": "/etc/hosts", "destination": "hosts"}, True),
        ("fs_read_file", {"path": "/etc/hosts"}, True),
        ("gateway_create_route", {"path": "/no-such-folder/users"}, True),
        ("fs_write_file", {"path": None, "file": 3, "files": [[]], "dir": ""}, True),
    ],
)
def test_other_tools_are_judged_by_their_names(policy, project, tool, arguments, allowed):
    assert bool(policy.check_tool(tool, arguments, project).reason) != allowed
