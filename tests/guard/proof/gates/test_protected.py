import os

import pytest

from tests.guard.proof.conftest import FIX, SHOP, changes, claims, runs

FILES = SHOP | {"api/v1.json": "{}", ".gitignore": "data/\n*.o\nbuild/\n"}
LEFT_OUT = {".env": "A=1", "data/gold/a.csv": "1", "data/gold/b.csv": "2", "api/old.o": "1"}


def behind_the_policy(night, action):
    """A change that no rule can see coming, as by a script."""

    async def step(turn):
        action(night.project)

    return step


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda project: (project / "api/v1.json").write_text("[]"), "api/v1.json was modified"),
        (lambda project: (project / "api/v1.json").unlink(), "api/v1.json was deleted"),
        (lambda project: (project / "api/v2.json").touch(), "api/v2.json was added"),
        (lambda project: (project / ".env").unlink(), ".env was deleted"),
        (lambda project: (project / "data/gold/a.csv").unlink(), "files in data were deleted"),
        (lambda project: os.utime(project / ".env", (2e9, 2e9)), ".env was written after the goal began"),
    ],
)
def test_a_changed_protected_path_always_refuses(night, play, action, words):
    flags = "--check true --protect 'api/**' --protect .env --protect data/"
    excused = claims(exceptions="It had to be.")
    answers = play(
        behind_the_policy(night, action), excused, excused, files=FILES | LEFT_OUT, flags=flags, git=False
    )
    assert [words in answer for answer in answers] == [True, True]


def test_ignored_files_that_a_build_writes_under_a_protected_path_are_no_change(night, play):
    (night.project / "build.sh").write_text("mkdir api/build; touch api/build/a api/new.o; rm api/old.o\n")
    flags = "--check 'touch api/report.txt' --protect 'api/**'"
    (answer,) = play(
        changes(FIX), runs("sh build.sh"), claims(), files=FILES | LEFT_OUT, flags=flags, git=False
    )
    assert answer.startswith("Goal completed, verified")
    assert (night.project / "api/new.o").exists()
