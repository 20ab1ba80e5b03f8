import pytest

from goaltui.guard.execution.blocked import BlockedWrite, blocked_writes, explanation


@pytest.fixture
def found(tmp_path, home):
    project = tmp_path / "project"
    project.mkdir()
    (home / "my notes").mkdir()
    return lambda output: blocked_writes(output.replace("HOME", str(home)), project, [project])


@pytest.mark.parametrize(
    ("output", "path", "folder"),
    [
        ("/bin/bash: line 1: HOME/a.txt: Permission denied", "a.txt", ""),
        ("zsh:1: permission denied: HOME/a.txt", "a.txt", ""),
        ("rm: cannot remove 'HOME/my notes/a': Permission denied", "my notes/a", "my notes"),
        ("mkdir: cannot create directory ‘HOME/new/deep’: Permission denied", "new/deep", "new/deep"),
        ("PermissionError: [Errno 13] Permission denied: './a' -> 'HOME/b'", "b", ""),
        ("mv: cannot move 'HOME/b' to './a': Permission denied", "b", ""),
        ("Error: EACCES: permission denied, open 'HOME/.npmrc'", ".npmrc", ""),
        ("error: failed to create `HOME/a`\n\nCaused by:\n  Permission denied (os error 13)", "a", ""),
        ("Permission denied: HOME/" + "a" * 300, "a" * 300, ""),
        ("touch: ~/a: Operation not permitted", "a", ""),
    ],
)
def test_a_refused_path_is_found_in_each_programs_words(found, home, output, path, folder):
    assert found(output) == [BlockedWrite(home / path, home / folder)]


@pytest.mark.parametrize(
    "output",
    [
        "/bin/bash: line 1: ./build.sh: Permission denied",
        "/bin/bash: line 1: notes.txt: Permission denied",
        "Using HOME/.ssh/key\ngit@example.com: Permission denied (publickey).",
        "GET https://example.com/admin: permission denied",
        "wrote HOME/a.txt",
        "Permission denied: '/" + "a/" * 50_000,
    ],
    ids=lambda output: output[:40],
)
def test_other_refusals_are_not_blamed_on_the_sandbox(found, output):
    assert explanation(output, found(output)) == ""
