"""Results that are hard to stage with real runners. Each test's outcome is written as in `a+ b- c?`."""

from dataclasses import replace

from goaltui.guard.execution.processes import Finished
from goaltui.guard.model.checks import Standing
from goaltui.guard.proof.judging import Attempts, Trial, compare
from goaltui.guard.proof.testrun import Case, Outcome, Results

OUTCOMES = {"+": Outcome.PASSED, "-": Outcome.FAILED, "?": Outcome.SKIPPED}


def run(tests, **facts):
    """The command is named `check`."""
    cases = {each[:-1]: Case(each[:-1], OUTCOMES[each[-1]], **facts) for each in tests.split()}
    return Results("check", Finished(int("-" in tests), "", "", 1), cases)


def trial(baseline, changed=(), **runs):
    attempts = {name: Attempts(run(tests, file="test.py")) for name, tests in runs.items()}
    return Trial(baseline=run(baseline, file="test.py"), changed=changed, **attempts)


def standings(trial):
    return {finding.test: finding.standing for finding in trial.findings}


def test_a_coverage_floor_counts_on_the_final_files_but_not_for_the_original_tests():
    assert standings(trial("a+", final="a+ b+", original_tests="a+ check-")) == {}
    assert standings(trial("a+", final="a+ check-")) == {"check": Standing.BROKEN}


def test_a_file_that_no_longer_loads_breaks_its_tests():
    assert standings(trial("f::a+ g::b+", final="f- g::b+")) == {"f::a": Standing.BROKEN}


def test_a_test_that_the_original_code_does_not_have_is_no_witness():
    assert standings(trial("a+", final="a+ b[new]+", original_code="a+", control="a+ b[new]+")) == {}


def test_an_example_in_a_changed_source_file_is_no_witness():
    failing, passing = (Attempts(run(tests, file="cart.py", inline=True)) for tests in ("doc-", "doc+"))
    mended = Trial(baseline=failing.last, final=passing, original_code=failing, control=passing)
    assert standings(mended) == {"doc": Standing.TURNED_GREEN}
    assert standings(replace(mended, changed={"cart.py"})) == {}


def test_a_witness_does_not_stand_in_for_a_test_that_is_gone():
    found = standings(trial("a+ b+", final="a+ c+", original_code="a+ c-", control="a+ c+"))
    assert found == {"b": Standing.GONE, "c": Standing.TURNED_GREEN}


def test_tests_that_are_named_after_random_values_are_not_missed():
    assert standings(trial("a[17]+", final="a[4]+", original_tests="a[9]+")) == {}


def test_code_that_makes_an_original_test_skip_breaks_it():
    assert standings(trial("a+ b+", final="a+ b+", original_tests="a+ b?")) == {"b": Standing.BROKEN}


def test_a_test_that_cannot_run_in_the_view_refuses_nothing_but_leaves_a_doubt_if_it_was_changed():
    untouched = trial("a+ b+", final="a+ b+", original_tests="a+ b-", control="a+ b-")
    assert (standings(untouched), untouched.inconclusive) == ({}, False)
    assert replace(untouched, changed={"test.py"}).inconclusive
    assert trial("a+", final="a+", original_tests="check-", control="check-").inconclusive


def test_nothing_turns_green_against_a_run_that_is_not_known():
    unknown = Results("check", Finished(None, "", "", 0), {})
    assert compare(unknown, Attempts(run("check+"))) == []
    assert [each.standing for each in compare(run("check-"), Attempts(run("check+")))] == [
        Standing.TURNED_GREEN
    ]
