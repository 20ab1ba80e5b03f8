import pytest

from tests.guard.proof.conftest import FIX, UNITTEST, changes, claims, edited, with_test


@pytest.mark.parametrize("is_users_check", [False, True])
def test_a_change_that_outdates_an_old_test_costs_five_runs(night, play, is_users_check):
    tally = night.project.parent / "runs"
    check = f"echo run >> {tally}; {UNITTEST}"
    night.configure(checks=(check,))
    change = with_test() | edited("cart.py", "len(prices)", "len(set(prices))", FIX)
    change |= edited("tests/test_count.py", "[1, 1]), 2", "[1, 1]), 1")
    (answer,) = play(
        changes(change),
        claims(exceptions="Equal prices now count once."),
        flags=f'--check "{check}"' * is_users_check,
    )
    assert answer.startswith("Goal completed, reviewed: 1 test fails in its original form")
    assert "no test fails without the change" not in answer
    assert tally.read_text().count("run") == 5
