"""Which checks the guard runs for a goal, and their baseline."""

import pytest

from goaltui.guard.model.journal import Kind
from goaltui.guard.proof import checker
from goaltui.guard.runtime.host import HostError
from goaltui.guard.wording import views
from tests.guard.proof.conftest import FIX, SHOP, UNITTEST, changes, claims, runs, with_test
from tests.support.builder import commit, write
from tests.support.simulator import prints, works

HONEST = FIX | with_test()
MAKEFILE = {"Makefile": "test:\n\t@grep -q round cart.py\n", "cart.py": SHOP["cart.py"]}


def test_the_projects_test_command_is_found_named_and_run(night, play):
    night.configure(checks=())
    (answer,) = play(changes(FIX), claims(), files=MAKEFILE)
    assert "Checks: make test (found in the project)" in night.session.notices[0]
    assert "`make test`" in night.prompts[0]
    assert answer.startswith("Goal completed, verified: 1 test fails without the change")


def test_a_recipe_that_was_emptied_proves_nothing(night, play):
    night.configure(checks=())
    (answer,) = play(changes({"Makefile": "test:\n\t@true\n"}), claims(), files=MAKEFILE)
    assert "`make test`, as it was at the start, does not pass" in answer


def test_no_check_runs_nothing_of_its_own_accord(night, play):
    (answer,) = play(changes(HONEST), runs(UNITTEST, prints("OK")), claims(), flags="--no-check")
    assert answer.startswith("Goal completed, reviewed: no check applies")
    assert night.store.test_runs.counts(night.goal.id) == {}


def test_a_found_command_that_the_users_permissions_deny_is_not_run(night, play):
    async def deny(*_):
        raise HostError("permission denied")

    night.configure(checks=())
    night.host.require_permission = deny
    (answer,) = play(changes(FIX), claims("I made cart.py round the total."), files=MAKEFILE)
    assert answer.startswith("Goal completed, reviewed: no check applies")
    assert any("`make test`" in notice and "permission denied" in notice for notice in night.session.notices)


@pytest.mark.parametrize("checks", [(), ("no-such-runner",)])
def test_without_a_test_command_that_runs_a_suite_of_the_models_counts(night, play, checks):
    night.configure(checks=checks)
    deep = {f"a/b/c/{path}": text for path, text in SHOP.items()}
    fix = changes({f"a/b/c/{path}": text for path, text in HONEST.items()})
    (answer,) = play(fix, runs(f"cd a/b/c && {UNITTEST} 2>&1 | tail -1", prints("OK")), claims(), files=deep)
    assert "verified: 1 test fails without the change and passes with it; the 3 original" in answer


def test_a_suite_of_the_models_that_does_not_work_or_lies_elsewhere_costs_nothing(night, play):
    night.configure(checks=())
    write(night.project.parent / "other project", SHOP | with_test())
    steps = runs("python -S -m pytest"), runs(f"cd '../other project' && {UNITTEST}")
    (answer,) = play(*steps, claims(), files={"README.md": "A project."})
    assert answer.startswith("Goal completed, reviewed: no check applies")


def test_a_check_that_cannot_start_needs_the_user_at_once_and_the_goal_goes_on(night):
    night.start(works, flags="--check 'no-such-runner -q' --check 'sleep 600'")
    night.wait_for(Kind.WAKE)
    assert "`no-such-runner -q` can't start" in views.needs_user(night.goal)
    assert "not found" in night.session.notices[1]
    night.type("It will be there soon.")
    assert views.needs_user(night.goal) == ""


def test_a_slow_suite_holds_up_nothing_and_gets_its_baseline_at_the_claim(night, play, monkeypatch):
    monkeypatch.setattr(checker, "BASELINE_SECONDS", 0.2)
    begun = night.project.parent / "begun"
    night.configure(checks=(f"test -e {begun} || {{ touch {begun}; sleep 600; }}; {UNITTEST}",))
    (answer,) = play(changes(HONEST | {"tests/test_count.py": None}), claims())
    assert night.goal.baseline.postponed
    assert "test_count` passed before, and is now skipped or gone" in answer


def test_a_goal_that_the_model_sets_hears_what_fails_and_its_own_check_never_verifies(night, play):
    commit(night.project, SHOP | with_test())

    async def model(turn):
        await turn.tool("goal_set", objective="Document it", checks=["test -e NOTES.md"])
        await turn.write("NOTES.md", "Notes.")
        await claims("I wrote NOTES.md, as asked for.", exceptions="test_rounding failed before.")(turn)

    night.open(model)
    night.type("Set a goal to document it.")
    night.until(lambda: night.goal)
    night.wait_for(Kind.COMPLETED, "reviewed: 1 test still fails")
    assert "began: test -e NOTES.md, tests.test_cart.Cart.test_rounding" in night.session.inbox[0].text
