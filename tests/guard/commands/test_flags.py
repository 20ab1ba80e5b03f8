import time
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goaltui.guard.commands.flag_parser import split
from goaltui.guard.commands.flags import goal_flags, parse_request, parse_resume, request_of
from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.engine.actions import Resume
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.request import Request

NOW = datetime(2026, 6, 10, 23, 0).timestamp()
HERE = Path("/srv/app").absolute()


def parse(text):
    return parse_request(text, NOW, HERE)


def parse_arguments(*arguments):
    return request_of(split(arguments, goal_flags(NOW)), HERE)


def morning(hour, minute=0):
    return datetime(2026, 6, 11, hour, minute).timestamp()


@pytest.mark.parametrize(
    ("flags", "caps"),
    [
        *[(each, Caps(turns=15)) for each in ("--turns 15", "--turns=15", "--turns = 15", "--turns: 15")],
        *[(each, Caps(turns=15)) for each in ("—turns 15", "–turns 15", "--Turns “15”", "--turns １５")],
        ("--turns 15 --turns 15", Caps(turns=15)),
        ("--turns\u00a015, --cost 2", Caps(turns=15, cost=2)),
        *[(f"--tokens {n}", Caps(tokens=100_000)) for n in ("100k", "100K", "100,000", "100_000", "100 000")],
        *[(f"--tokens {n}", Caps(tokens=1_500_000)) for n in ("1.5M", "1.5m", "1.5 million", "1,500k")],
        *[(f"--cost {n}", Caps(cost=5)) for n in ("$5", "5", "5$", "$5.00", "5 USD", "$ 5")],
        *[(f"--for {n}", Caps(seconds=5400)) for n in ("1h30m", "1h 30m", "90m", "1.5h", "1h30")],
        ("--for 1 hour 30 minutes", Caps(seconds=5400)),
        *[(f"--until {n}", Caps(until=morning(7))) for n in ("07:00", "7:00", "7am", "7 AM", "7 a.m.")],
        ("--until 12am", Caps(until=morning(0))),
        ("--until noon", Caps(until=morning(12))),
        ("--until 11pm", Caps(until=morning(23))),
        ("--until 23:30 --for 8h", Caps(until=NOW + 1800, seconds=8 * 3600)),
    ],
)
def test_caps_as_people_type_them_before_or_after_the_objective(flags, caps):
    wanted = Request(objective="fix the tests", caps=caps)
    assert parse(f"fix the tests {flags}") == parse(f"{flags} fix the tests") == wanted


@pytest.mark.parametrize(
    "objective",
    [
        "remove the --force option",
        "don't break the users' data; it's live!",
        "add a --check option to the CLI",
        "document the --turns flag",
        "make --until accept dates",
        "make cargo fmt --check pass",
        "run cargo fmt --check and fix what it reports",
        "--turns is ignored, find out why",
        "make `ruff format --check src` exit 0",
        'the error says "bad --turns 5", mend it',
        "serve on --host 0.0.0.0 --port 80",
        "support --format json, --fork and --preview",
        "ship it -- quickly — today",
        "rename --turns, --tokens and more",
        "Do this:\n\n  1. one\n  2. two\n```\ntool --turns 3\n```",
        '"a" must equal "b"',
        "修复测试。",
    ],
)
def test_an_objective_stays_as_typed(objective):
    assert parse(objective) == Request(objective=objective)
    assert parse(f"{objective} --turns 5") == Request(objective=objective, caps=Caps(turns=5))


@pytest.mark.parametrize(
    ("typed", "check"),
    [
        ("pytest", "pytest"),
        ('"npm test"', "npm test"),
        ("'npm test'", "npm test"),
        ("`npm test`", "npm test"),
        ("“npm test”", "npm test"),
        ("“pytest —maxfail=1 -k ‘not slow’”", "pytest --maxfail=1 -k 'not slow'"),
        ('"pytest -k "not slow""', 'pytest -k "not slow"'),
        (r'"grep -q \"a b\" x"', 'grep -q "a b" x'),
        ("\"python -c 'print(1)'\"", "python -c 'print(1)'"),
        ("'grep -q \"it's\" x'", 'grep -q "it\'s" x'),
        ('"ruff format --check . --ignore E1"', "ruff format --check . --ignore E1"),
        (r'"C:\tools\test.bat"', r"C:\tools\test.bat"),
    ],
)
def test_checks_keep_their_inner_quotes(typed, check):
    wanted = Request(objective="fix the '90s user's page", checks=(check,), caps=Caps(turns=2))
    assert parse(f"{wanted.objective} --check {typed} --turns 2") == wanted
    assert parse(f"--check={typed} --turns 2 {wanted.objective}") == wanted


@pytest.mark.parametrize(
    "text", ["one --turns 5\ntwo", "one\n--turns 5\ntwo", "one\r\ntwo\r\n--turns 5", "“one\ntwo” --turns 5"]
)
def test_flags_among_several_lines(text):
    assert parse(text) == Request(objective="one\ntwo", caps=Caps(turns=5))


def test_backslashes_separate_folders():
    request = parse(r"go --protect tests\fixtures\ --ignore .\out\**")
    assert (request.protect, request.ignore) == (("tests/fixtures/",), ("./out/**",))


def test_an_allowed_command_must_be_quoted_whole():
    with pytest.raises(UsageError, match="Quote it"):
        parse("go --allow dropdb shop")


def test_repeatable_flags(home):
    request = parse(
        "go --check a --check b --check a --protect tests/** --ignore '*.tmp' --allow-write ../out "
        "--allow 'git push --force' --allow-write ~/data --review one,two --review @three --unbounded"
    )
    assert request == Request(
        objective="go",
        unbounded=True,
        checks=("a", "b"),
        protect=("tests/**",),
        ignore=("*.tmp",),
        allow_write=(str(HERE.parent / "out"), str(home / "data")),
        allow=("git push --force",),
        reviewers=("one", "two", "three"),
    )
    assert parse("--no-review work on it") == Request(objective="work on it", reviewers=())
    assert parse("--turns 1 -- try --turns 2") == Request(objective="try --turns 2", caps=Caps(turns=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *[(f"go --turns {n}", "whole number") for n in ("0", "-1", "nan", "1.5", "1.000", "five", "", "1e3")],
        *[(f"go --tokens {n}", "100k") for n in ("1,5M", "10,00", "inf", "0k", "9" * 400)],
        *[(f"go --cost {n}", "dollars") for n in ("0", "-5", "NaN", "€5", "1,50", ".50", "--turns 5")],
        *[(f"go --for {n}", "its unit") for n in ("8", "0h", "-1h", "1:30", "an hour", "1m1h", "9999999d")],
        *[(f"go --until {n}", "time of day") for n in ("7", "25:00", "13pm", "7:60", "the tests pass")],
        *[
            (f"go {each} 5", "mean --turns")
            for each in ("--trns", "--turn", "-turns", "--max-turns", "—tunrs")
        ],
        ("go --token=5k", "mean --tokens"),
        ('go --chek "npm test"', "mean --check"),
        ("go --check pytest --trns 5", "mean --turns"),
        ("go --noreview", "mean --no-review"),
        ("go --turns 5 --turns 6", "twice"),
        ("go --turns 5 --unbounded", "contradict"),
        ("go --review a --no-review", "contradict"),
        ("go --unbounded=false", "takes no value"),
        ("go --check npm test", '--check "npm test"'),
        ("--check npm test go", '--check "npm test"'),
        ("--protect a.py b.py go", "where the value"),
        ("--until 7am UTC go", "where the value"),
        ('go --check "npm test', "never closed"),
        ('go --check ""', "needs a command"),
        ("make --turns 5 stop after five", "middle of the text"),
        ("Run:\n  tool --turns 5\nand see", "middle of the text"),
        ("--turns 5", "needs an objective"),
        ('""', "needs an objective"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text)


def test_a_command_line_means_the_same_however_it_is_quoted():
    wanted = Request(objective="fix Bob's tests", checks=("pytest -k 'a b'",), caps=Caps(seconds=7200))
    assert parse_arguments("fix Bob's tests --check \"pytest -k 'a b'\" --for 2h") == wanted
    assert parse_arguments("fix", "Bob's", "tests", "--check", "pytest -k 'a b'", "--for", "2", "h") == wanted
    assert parse_arguments("--for", "2h", "--check=pytest -k 'a b'", "fix Bob's tests") == wanted
    assert parse_arguments("--check", "pytest", "fix it").checks == ("pytest",)
    assert parse_arguments("fix the", "--protect", "support").protect == ("support",)
    assert parse_arguments("add", "a", "--check", "option").objective == "add a --check option"
    assert parse_arguments("add a --verbose switch").objective == "add a --verbose switch"
    assert parse_arguments("go", "--check", '"my tool" --for 1').checks == ('"my tool" --for 1',)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a time zone of its own")
@pytest.mark.parametrize(
    ("evening", "until", "hours"),
    [
        (datetime(2026, 3, 7, 23), "7am", 7),
        (datetime(2026, 10, 31, 23), "7am", 9),
        (datetime(2026, 3, 7, 23), "2:30", 3.5),
        (datetime(2026, 11, 1, 1, 45), "1:30", 0.75),
    ],
)
def test_until_follows_the_local_clock_when_it_changes(evening, until, hours):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
            time.tzset()
            now = evening.timestamp()
            assert parse_resume(f"--until {until}", now).allowance.until == now + hours * 3600
    finally:
        time.tzset()


def test_resume_takes_caps_only():
    assert parse_resume("", NOW) == Resume()
    assert parse_resume("—turns 5 --cost=$2", NOW) == Resume(Caps(turns=5, cost=2))
    assert parse_resume("--unbounded", NOW) == Resume(unbounded=True)
    for text in ("5", "the upload", "--check x"):
        with pytest.raises(UsageError, match="takes only"):
            parse_resume(text, NOW)


PIECES = ["--turns", "--check", "—for", "--no-review", "--trns", "--", "=", "5", "8h", "a", *" \n\"'“`\\"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12))
def test_any_input_is_read_or_refused(pieces):
    for read in (
        lambda: parse("".join(pieces)),
        lambda: parse(" ".join(pieces)),
        lambda: parse_arguments(*pieces),
    ):
        try:
            request = read()
        except UsageError:
            continue
        assert request.objective.strip()
        assert all(request.checks)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("tests/a.txt", ["/pkg/tests/a.txt"]),
        ("!./b", ["!/pkg/b"]),
        ("{}/docs", ["/docs"]),
        ("*.snap", []),
        ("/Makefile", []),
    ],
)
def test_a_pattern_also_covers_what_it_means_in_the_sessions_folder(tmp_path, typed, added):
    (tmp_path / ".git").touch()
    typed = typed.format(tmp_path)
    assert parse_request(f"Work --protect {typed}", 0, tmp_path / "pkg").protect == (
        typed.replace("\\", "/"),
        *added,
    )


@pytest.mark.parametrize("argument", ["測" * 100, "a" * 5000], ids=["wide", "long"])
def test_a_measure_may_have_an_argument_too_long_for_a_file_name(tmp_path, argument):
    (tmp_path / "bench.py").touch()
    request = parse_request(f'Go faster --minimize "python bench.py {argument}"', NOW, tmp_path)
    assert request.protect == ("/bench.py",)
