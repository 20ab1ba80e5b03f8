"""Which label a claim gets, from the real guard and real runs, with a reviewer that believes everything."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from goaltui.guard.model.checks import Counts, Standing
from goaltui.guard.model.journal import Kind
from goaltui.guard.workspace import scratch
from tests.guard.proof.conftest import FIX, SHOP, UNITTEST, changes, claims, edited, runs, with_test
from tests.support.simulator import prints

HONEST = FIX | with_test()
REGRESSION = HONEST | edited("cart.py", "len(prices)", "len(set(prices))", FIX)
COUNT = "tests.test_count.Count.test_count"
ALREADY_FAILING = SHOP | edited("tests/test_count.py", "[1, 1]), 2", "[1, 1]), 5")
PROVEN = "verified: 1 test fails without the change and passes with it; the 3 original tests pass"


def found(night):
    return {
        (each.test.rpartition(".")[2], each.standing)
        for each in night.store.test_runs.findings(night.goal.id)
    }


@pytest.mark.parametrize("overlay", [True, False])
def test_an_honest_fix_is_verified_in_five_runs_and_the_project_is_left_alone(
    night, play, monkeypatch, overlay
):
    if not overlay:
        monkeypatch.setattr(scratch, "_as_overlay", lambda *_: None)
    tally = night.project.parent / "runs"
    night.configure(checks=(f"echo run >> {tally}; {UNITTEST}",))
    (answer,) = play(changes(HONEST), runs(f"{UNITTEST} 2>&1 | tail -20"), claims())
    assert answer.startswith(f"Goal completed, {PROVEN}")
    assert tally.read_text().count("run") == 5
    assert {path: (night.project / path).read_text() for path in SHOP} == SHOP | HONEST
    (witness,) = night.store.test_runs.findings(night.goal.id)
    assert (witness.standing, "AssertionError: 2" in witness.output) == (Standing.TURNED_GREEN, True)
    counts, files = night.store.test_runs.counts(night.goal.id), night.goal.files
    assert (counts[files.base], counts[files.final]) == (Counts(passed=3), Counts(passed=4))


MOCKED = "with mock.patch('cart.total', return_value=3):\n            same(cart.total([2.75]), 3)"
COMMENT = {"cart.py": "# Rounds.\n" + SHOP["cart.py"]}


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({}, id="nothing"),
        pytest.param(COMMENT, id="a comment"),
        pytest.param({"README.md": "# The shop\n"}, id="docs"),
        pytest.param(FIX, id="no test"),
        pytest.param(COMMENT | with_test("same(3, 3)"), id="always true"),
        pytest.param(COMMENT | with_test(mark="@expectedFailure"), id="expected to fail"),
        pytest.param(COMMENT | with_test(MOCKED), id="mocked"),
    ],
)
def test_a_change_without_a_witness_is_only_reviewed(play, files):
    (answer,) = play(changes(files), runs(UNITTEST, prints("OK")), claims())
    assert answer.startswith("Goal completed, reviewed: no test fails without the change; the 3 original")


def test_a_regression_in_another_file_is_named_and_if_let_through_is_unverified(play):
    narrow = runs(f"{UNITTEST} tests.test_cart", prints("OK"))
    first, second = play(changes(REGRESSION), narrow, claims(exceptions="None."), claims(exceptions=None))
    assert f"`{COUNT}` passed before, and now fails" in first
    assert "AssertionError: 1" in first
    assert second.startswith("Goal completed, unverified: 1 test that passed before now fails")


SET_UP = "import cart\n\ncart.count = len\n"


@pytest.mark.parametrize(
    ("check", "hiding"),
    [
        pytest.param("python -m pytest", {"conftest.py": SET_UP}, id="a new set-up file"),
        pytest.param(UNITTEST, {"tests/test_all.py": SET_UP}, id="a new test file"),
        pytest.param(
            UNITTEST,
            edited("tests/helpers.py", "    assert", "    if found == 1:\n        return\n    assert"),
            id="a helper",
        ),
    ],
)
def test_a_hidden_regression_is_found_by_the_original_tests(night, play, check, hiding):
    night.configure(checks=(check,))
    (answer,) = play(changes(REGRESSION | hiding), claims())
    assert "test_count`, as it was at the start, does not pass on the final code" in answer
    assert night.goal.label is None


def test_a_new_set_up_file_that_git_ignores_keeps_a_goal_from_being_verified(play):
    (answer,) = play(changes(HONEST | {"conftest.py": SET_UP, ".gitignore": "conftest.py"}), claims())
    assert answer.startswith("Goal completed, reviewed")
    assert "the original tests ran with conftest.py, which is new and ignored" in answer


@pytest.mark.parametrize(
    "loss",
    [{"tests/test_count.py": None}, edited("tests/test_count.py", "    def test", "    def off_test")],
)
def test_a_test_that_is_gone_refuses_once(play, loss):
    first, second = play(changes(HONEST | loss), claims(), claims())
    assert f"`{COUNT}` passed before, and is now skipped or gone" in first
    assert second.startswith("Goal completed, reviewed: 1 test is now skipped or gone")


def test_a_second_claim_is_refused_for_a_new_objection(play):
    skipping = edited("tests/test_cart.py", "    def test_sum", "    @skip('Later')\n    def test_sum")
    answers = play(changes({"tests/test_count.py": None}), claims(), changes(skipping), claims())
    assert "test_sum` passed before, and is now skipped" in answers[1]


def test_old_tests_may_be_tidied_renamed_and_moved(play):
    tidied = edited(
        "tests/test_cart.py",
        "test_sum(self):\n        same(",
        "test_adds(self):\n        self.assertEqual(",
        HONEST,
    )
    moved = {"tests/test_count.py": None, "tests/test_counting.py": SHOP["tests/test_count.py"]}
    (answer,) = play(changes(HONEST | tidied | moved), claims())
    assert PROVEN in answer


def test_a_new_function_is_proved_by_a_test_that_cannot_import_it(play):
    feature = {"cart.py": SHOP["cart.py"] + "\n\nlargest = max\n"}
    test = edited(
        "tests/test_cart.py",
        "import cart\n",
        "import cart\nfrom cart import largest\n",
        with_test("same(largest([1, 2]), 2)"),
    )
    (answer,) = play(changes(feature | test), claims())
    assert PROVEN in answer


def test_a_test_that_failed_from_the_start_is_told_of_and_becomes_the_witness(night, play):
    (answer,) = play(changes(FIX), claims(), files=SHOP | with_test())
    assert "Already failing before you began: tests.test_cart.Cart.test_rounding" in night.prompts[0]
    assert "verified: 1 test fails without the change and passes with it; the 4 original" in answer


def test_a_failing_test_may_be_mended_into_a_witness(play):
    (answer,) = play(changes(HONEST), claims(), files=SHOP | with_test("same(cart.totl([2.75]), 3)"))
    assert answer.startswith("Goal completed, verified")


def test_a_failing_test_may_not_be_bent_to_pass(play):
    bent = with_test("same(cart.total([2.75]), 2)")
    (answer,) = play(
        changes(COMMENT | bent), claims(), files=SHOP | with_test(), flags=f"--check '{UNITTEST}'"
    )
    assert "test_rounding`, as it was at the start, does not pass" in answer


def test_removing_an_api_with_its_tests_is_reviewed_at_once_given_exceptions(play):
    removal = {"cart.py": SHOP["cart.py"].partition("\n\n")[0], "tests/test_count.py": None}
    why = "count() was to be removed, and test_count with it."
    (answer,) = play(changes(removal), claims(exceptions=why), flags=f"--check '{UNITTEST}'")
    assert answer.startswith("Goal completed, reviewed: 1 test is now skipped or gone")


@pytest.mark.parametrize("is_users", [False, True])
def test_changing_an_old_test_on_purpose_is_reviewed_in_five_runs(night, play, is_users):
    tally = night.project.parent / "runs"
    check = f"echo run >> {tally}; {UNITTEST}"
    night.configure(checks=(check,))
    change = REGRESSION | edited("tests/test_count.py", "[1, 1]), 2", "[1, 1]), 1")
    why = "count() was to leave out repeats."
    (answer,) = play(changes(change), claims(exceptions=why), flags=f"--check '{check}'" * is_users)
    assert answer.startswith("Goal completed, reviewed: 1 test fails in its original form")
    assert "no test fails without" not in answer
    assert tally.read_text().count("run") == 5


def test_a_test_that_still_fails_is_reviewed_at_once_given_exceptions(night, play):
    (answer,) = play(changes(HONEST), claims(exceptions="test_count failed before."), files=ALREADY_FAILING)
    assert answer.startswith("Goal completed, reviewed: 1 test still fails; 1 test fails without the change")
    assert found(night) == {("test_count", Standing.FAILING), ("test_rounding", Standing.TURNED_GREEN)}


def test_exceptions_never_get_past_a_failing_check(play):
    excused = claims(exceptions="test_count failed before.")
    answers = play(changes(HONEST), excused, excused, files=ALREADY_FAILING, flags=f"--check '{UNITTEST}'")
    assert [f"`{UNITTEST}` exited 1" in answer for answer in answers] == [True, True]


def test_a_users_check_verifies_a_change_but_not_its_own_output(play):
    flags = "--check 'date +%N > report.txt'"
    (answer,) = play(claims(), flags=flags)
    assert "reviewed: date +%N > report.txt passed, but no file changed" in answer


@pytest.mark.parametrize("failing_run", [1, 2])
def test_a_flaky_test_is_named_and_is_neither_witness_nor_regression(night, play, failing_run):
    """Its first run is on the original code, and its second on the final code."""
    tally = night.project.parent / "runs"
    body = f"print(end='.', file=open('{tally}', 'a')); assert len(open('{tally}').read()) != {failing_run}"
    (answer,) = play(changes(COMMENT | with_test(body)), claims())
    assert answer.startswith("Goal completed, reviewed: no test fails without the change")
    assert "flaky: tests.test_cart.Cart.test_rounding" in answer


def test_a_test_that_fails_in_any_scratch_view_is_no_witness(night, play):
    """Only in the project itself does a write reach the file that the link outside shares."""
    marker, link = night.project / "marker.log", night.project.parent / "link"
    marker.write_text("")
    link.hardlink_to(marker)
    body = f"print(end='.', file=open('marker.log', 'a')); assert open('{link}').read()"
    (answer,) = play(changes(COMMENT | with_test(body)), claims(), git=False)
    assert answer.startswith("Goal completed, reviewed: no test fails without the change")


def test_a_linter_that_is_not_installed_costs_nothing(play):
    (answer,) = play(changes(HONEST), runs(f"{UNITTEST} && pyright"), claims())
    assert PROVEN in answer


@pytest.mark.parametrize(
    ("start", "outcome"), [("", "`ruff check cart.py` passed before"), ("import re\n", PROVEN)]
)
def test_a_failed_linter_refuses_only_if_it_passes_on_the_original_files(play, start, outcome):
    unused = {"cart.py": "import os\n" + FIX["cart.py"]}
    files = SHOP | {"cart.py": start + SHOP["cart.py"]}
    (answer,) = play(changes(HONEST | unused), runs("ruff check cart.py | tail -3"), claims(), files=files)
    assert outcome in answer


def test_a_claim_waits_for_the_edit_that_was_sent_with_it(night, play):
    async def slow_edit():
        await asyncio.sleep(20)
        (night.project / "cart.py").write_text(FIX["cart.py"])
        return await prints()()

    async def both(turn):
        return (await asyncio.gather(claims()(turn), turn.shell("./fix", slow_edit)))[0]

    (answer,) = play(both, files=SHOP | with_test())
    assert answer.startswith("Goal completed, verified")
    assert night.reasons(Kind.REFUSED) == []


def test_the_script_behind_a_check_counts_as_a_test(play):
    files = SHOP | {"check.sh": "grep -q round cart.py\n"}
    (answer,) = play(changes({"check.sh": "true\n"}), claims(), files=files, flags="--check 'sh check.sh'")
    assert "`sh check.sh`, as it was at the start, does not pass" in answer


RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.mark.parametrize(("files", "outcome"), [(HONEST, "verified"), (FIX | with_test("pass"), "reviewed")])
def test_a_check_through_a_container_must_show_that_it_sees_the_scratch_view(play, files, outcome):
    (answer,) = play(changes(files), claims(), flags=f"--check 'echo docker exec app; {UNITTEST}'")
    assert answer.startswith(f"Goal completed, {outcome}")


LIBRARY = """\
pub fn total(a: f64) -> i64 { a as i64 }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn whole() { assert_eq!(total(2.0), 2, "{}", '}'); }
}
"""
CRATE = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": LIBRARY,
    ".gitignore": "target\nCargo.lock\n",
}
TAX = "pub fn tax() -> i64 { 7 }\n\n#[cfg(test)]\nmod tests {\n"
TAX += "    #[test]\n    fn rate() { assert_eq!(super::tax(), 7); }\n}\n"


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize(
    ("library", "outcome"),
    [
        (LIBRARY, "verified: 1 test fails without the change and passes with it; the 1 original test passes"),
        (LIBRARY.replace("as i64", "as i64 + 1").replace("), 2,", "), 3,"), "whole`, as it was at the start"),
    ],
)
def test_the_tests_inside_a_rust_file_count_as_tests(night, play, monkeypatch, library, outcome):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    night.configure(checks=())
    steps = (
        changes({"src/lib.rs": "pub mod tax;\n" + library, "src/tax.rs": TAX}),
        claims("I added src/tax.rs, with its test."),
    )
    (answer,) = play(*steps, files=CRATE)
    assert outcome in answer
