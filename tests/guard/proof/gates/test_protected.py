import os

import pytest

from goaltui.guard.model.journal import Kind
from tests.guard.proof.conftest import FIX, SHOP, changes, claims, runs
from tests.support.builder import commit, write
from tests.support.simulator import blocks

FILES = SHOP | {"api/v1.json": "{}", ".gitignore": "data/\n*.o\nbuild/\n"}
LEFT_OUT = {".env": "A=1", "data/gold/a.csv": "1", "data/gold/b.csv": "2", "api/old.o": "1"}


def rewrite(file, text):
    file.write_text(text)
    os.utime(file, (2e9, 2e9))  # The simulated night lies in the future.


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
        (lambda project: rewrite(project / ".env", "A=2"), ".env was written after the goal began"),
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
    commit(night.project)
    (night.project / "build.sh").write_text("mkdir api/build; touch api/build/a api/new.o; rm api/old.o\n")
    flags = "--check 'touch api/report.txt' --protect 'api/**'"
    (answer,) = play(
        changes(FIX), runs("sh build.sh"), claims(), files=FILES | LEFT_OUT, flags=flags, git=False
    )
    assert answer.startswith("Goal completed, verified")
    assert (night.project / "api/new.o").exists()


def test_a_file_that_was_put_back_or_that_the_user_edited_in_a_pause_is_no_change(night):
    write(night.project, FILES | LEFT_OUT)

    async def puts_back(turn):
        rewrite(night.project / ".env", LEFT_OUT[".env"])
        await turn.write("cart.py", FIX["cart.py"])
        await claims()(turn)

    night.start(blocks, puts_back, flags="--check true --protect 'api/**' --protect .env")
    night.wait_for(Kind.REST)
    night.wait(5)
    write(night.project, {"api/v1.json": "[]"})
    night.type("/goal resume")
    night.wait_for(Kind.COMPLETED, "verified: true passed")
    assert night.reasons(Kind.REFUSED) == []


@pytest.mark.parametrize("model_deletes", [False, True])
def test_ignored_files_that_the_user_adds_or_deletes_in_a_pause_are_not_the_models(night, model_deletes):
    write(night.project, FILES | LEFT_OUT)

    async def before_the_pause(turn):
        if model_deletes:
            (night.project / "data/gold/a.csv").unlink()
        await blocks(turn)

    async def after_it(turn):
        await turn.write("cart.py", FIX["cart.py"])
        await claims()(turn)

    night.start(before_the_pause, after_it, blocks, flags="--check true --protect data/ --protect .env")
    night.wait_for(Kind.REST)
    night.wait(5)
    write(night.project, {"data/gold/c.csv": "3"})
    (night.project / ".env").unlink()
    night.type("/goal resume")
    night.wait_for(Kind.REST, times=2)
    assert night.goal.verified != model_deletes
    assert not any(".env" in reason for reason in night.reasons(Kind.REFUSED))
