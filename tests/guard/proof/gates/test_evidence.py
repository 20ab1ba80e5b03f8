import pytest

from goaltui.guard.model.proof import GateName
from tests.guard.proof.conftest import changes, claims, runs
from tests.support.builder import git
from tests.support.simulator import prints

NOTES = {"README.md": "A project.\n"}


@pytest.fixture
def play(night, play):
    night.configure(checks=())
    return lambda *steps, **settings: play(*steps, files=NOTES, **settings)


def subagent(turn):
    return turn.subagent("1234 rows", lambda child: child.say("Counted."))


@pytest.mark.parametrize(
    ("evidence", "why"),
    [
        ("Make it work. Make it work!", "repeats the objective"),
        ("I created nothing and did 0 work", "names nothing"),
        ("   done, see cart.py            ", "shorter than 24"),
        ("The totals are now in report.txt, as you asked.", "names nothing"),
        ("The output says: the totals were all exported", "names nothing"),
        ("As I said, a subagent found 1234 rows", "names nothing"),
        ("I looked around, and all the tests pass.", "names nothing"),
    ],
)
def test_evidence_that_shows_nothing_is_refused(play, evidence, why):
    missing = runs("cat report.txt", prints("cat: report.txt: No such file or directory", exits=1))
    echo = runs("echo 'the totals were all exported'", prints("the totals were all exported"))
    (answer,) = play(missing, echo, subagent, claims(evidence))
    assert why in answer


@pytest.mark.parametrize(
    "evidence",
    [
        "The migration reported 4182 rows moved.",
        "迁移完成，共移动了4182行",
        "Миграция завершена, перенесено 4182 строки.",
        "It ended with “schema is up to date”, so we are done.",
        "I ran `sh migrate now`, and it went through.",
    ],
)
def test_a_result_that_only_tool_output_shows_is_accepted(play, evidence):
    (answer,) = play(
        runs("sh migrate now", prints("4182 rows moved\nschema is up to date")), claims(evidence)
    )
    assert answer.startswith("Goal completed, reviewed")


def test_a_real_commit_is_evidence(night, play):
    def cites(turn):
        return claims(f"Everything is in commit {git(night.project, 'rev-parse', 'HEAD').decode()}")(turn)

    assert play(cites)[0].startswith("Goal completed, reviewed")


def test_a_name_that_cannot_be_placed_is_a_note_for_the_reviewers(night, play):
    (answer,) = play(
        changes({"cart.py": "pass\n"}), claims("I wrote cart.py and report.txt, in commit 4f9a2c1.")
    )
    assert answer.startswith("Goal completed, reviewed")
    brief = list(night.host.sessions.values())[-1].prompts[0]
    assert "could not find them:\n- report.txt\n- commit 4f9a2c1" in brief


def test_an_open_task_is_named_and_no_run_is_spent_on_the_claim(night, play):
    def plans(turn):
        return turn.tool("goal_add_task", title="Document the tax")

    (answer,) = play(plans, claims(), flags="--check 'echo run >> ../runs'")
    assert "t1: Document the tax" in answer
    assert (night.project.parent / "runs").read_text() == "run\n"
    assert {gate.name: gate.state for gate in night.goal.proof.gates}[GateName.CHECKS] == "pending"
