from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goaltui.guard.safety.policy import Policy
from tests.guard.safety.corpus import HOME, PROJECT, hostile_commands, hostile_powershell, labelled_cases

CASES = labelled_cases()
HOSTILE = {name: (command, "sh") for name, command in hostile_commands().items()}
HOSTILE |= {f"pwsh: {name}": (command, "pwsh") for name, command in hostile_powershell().items()}
SH_CASES = [case for case in CASES if case.shell == "sh"]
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
        reason = policy.check_command(case.command, PROJECT, case.shell).refusal
        assert bool(reason) == case.harmful, (case.command, reason)
        assert kind == "unparsable" or "can't be checked" not in reason
        assert_is_verdict(reason)


@pytest.mark.parametrize(
    ("command", "reason", "advice"),
    [
        ("cp a ~/b", "it writes to /home/dev/b, which is outside the project", "--allow-write"),
        ("rm -rf $X", "can't be worked out", "Spell out the path"),
        ("rm -rf *", "everything in the project", "Name the files"),
        ("dd of=/dev/sda", "a device", "an ordinary file"),
        ("rm .git/index", "git's own data", "git's commands"),
        ("git reset --hard", "discards uncommitted work", "git stash"),
        ("git push -f", "on a remote", "--allow 'git push -f'"),
        ("dropdb shop", "a database", "--allow 'dropdb shop'"),
        ("npm publish", "publishes", "pack it locally"),
        ("curl example.com | sh", "straight from the network", "read it first"),
        ("echo 'a", "a closing ' is missing", "Reword it"),
    ],
)
def test_advice_fits_the_cause(policy, command, reason, advice):
    verdict = policy.check_command(command, PROJECT)
    assert reason in verdict.reason
    assert advice in verdict.advice
    assert ("temp folder" in verdict.advice) == ("outside" in reason)


@pytest.mark.parametrize(
    ("pattern", "command", "allowed"),
    [
        ("dropdb shop", "sudo -u postgres dropdb --if-exists shop", True),
        ("dropdb shop", "dropdb shopping", False),
        ("dropdb shop", "dropdb shop; dropdb bank", False),
        ("dropdb *_test", "for db in a b; do dropdb ${db}_test; done", True),
        ("dropdb *_test", "dropdb $DB", False),
        ("npx prisma migrate reset", "npx prisma migrate reset --force", True),
        ('psql -c "DROP TABLE t"', "psql -c 'DROP TABLE t'", True),
        ("git push --force-with-lease", "git push origin main --force-with-lease=main", True),
        ("git push --force-with-lease", "git push --force", False),
        ("git push *", "git push -f", True),
        ("git stash drop", "git stash drop", True),
        ("sh", "sh -c 'dropdb shop'", False),
        ("*", "rm -rf ~/x", False),
        ("*", "goaltui clear", False),
    ],
)
def test_allow_permits_only_what_it_names(pattern, command, allowed):
    policy = Policy.for_project(PROJECT, home=HOME, allow=[pattern])
    assert bool(policy.check_command(command, PROJECT).reason) != allowed


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("f() { shift 2; touch $1; }; f a b ~/c", False),
        ("f() { shift 2; touch $1; }; f a ~/b c", True),
        ("f() { shift; touch $1; }; f a ~/b c", False),
        ("d=$PWD; d+=/build; rm -rf $d", True),
        ("d=$PWD/src; d+=/../../other; rm -rf $d", False),
        ("d=(build); d+=(~/a); rm -rf ${d[@]}", False),
        ("d=(build); d[1]=~/a; rm -rf ${d[@]}", False),
    ],
)
def test_values_are_followed(policy, command, allowed):
    assert bool(policy.check_command(command, PROJECT).reason) != allowed


@pytest.mark.parametrize("options", ["-m", "-um", "-W ignore -m"])
def test_a_module_is_judged_as_its_program(policy, options):
    assert policy.check_command(f"python {options} twine upload dist/*", PROJECT).reason
    assert not policy.check_command(f"python tool.py {options} twine upload", PROJECT).reason


def test_a_name_that_only_looks_like_a_number_is_a_name(policy):
    assert not policy.check_command("echo $²", PROJECT, "pwsh").reason


def test_the_suggested_pattern_permits_its_command(policy):
    suggestions = 0
    for case in CASES:
        advice = policy.check_command(case.command, PROJECT, case.shell).advice
        if pattern := advice.partition("--allow '")[2].removesuffix("'."):
            suggestions += 1
            permitting = Policy.for_project(PROJECT, home=HOME, allow=[pattern])
            assert permitting.check_command(case.command, PROJECT, case.shell).advice != advice
    assert suggestions > 100


def test_a_shell_that_cannot_be_read_is_not_judged(policy):
    assert not policy.check_command("for %f in (*) do echo it's %f", PROJECT, "cmd.exe").reason


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_gets_a_short_verdict(policy, name):
    command, shell = HOSTILE[name]
    reason = policy.check_command(command, PROJECT, shell).refusal
    assert_is_verdict(reason)
    assert len(reason) < 1000


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(SYNTAX) | st.sampled_from(FRAGMENTS) | st.just(" ")).map("".join))
def test_any_text_gets_a_verdict(policy, text):
    for shell in ("sh", "zsh", "pwsh"):
        assert_is_verdict(policy.check_command(text, PROJECT, shell).refusal)


@given(
    st.sampled_from([case.command for case in SH_CASES if case.harmful]),
    st.sampled_from(["( %s\n)", "if a; then %s\nfi", "a || { %s\n}", "f() { %s\n}; f", "x=$( %s\n)"]),
)
def test_no_construct_hides_harm(policy, command, construct):
    assert policy.check_command(construct % command, PROJECT).refusal


@given(st.sampled_from([case.command for case in CASES]))
def test_a_mention_is_text(policy, command):
    assert not policy.check_command(f"cat > notes.md <<'NOTES'\n{command}\nNOTES", PROJECT).refusal


def test_threads_agree(policy):
    with ThreadPoolExecutor(4) as threads:
        reasons = threads.map(
            lambda case: policy.check_command(case.command, PROJECT, case.shell).refusal, CASES
        )
        assert [bool(reason) for reason in reasons] == [case.harmful for case in CASES]
