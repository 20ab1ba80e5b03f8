import re
from dataclasses import asdict

import pytest

from goaltui import paths
from goaltui.config import Config
from goaltui.config.validation import NAMES, validate
from goaltui.guard.model.options import Options
from goaltui.guard.store.store import Store
from tests.rig.folders import CHECKOUT


@pytest.fixture
def store():
    with Store() as store:
        yield store


@pytest.fixture
def config(store):
    return Config(store)


def write(text, encoding="utf-8"):
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    paths.config_file().write_bytes(text.encode(encoding))


def test_every_option_accepts_its_default_and_is_documented():
    defaults = asdict(Options())
    assert validate({key: defaults[name] for key, name in NAMES.items()}) == (defaults, ())
    documented = re.findall(r"^\| `(\w+)`", (CHECKOUT / "docs/options.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(documented) == sorted(NAMES)


def test_changes_apply_at_once_and_the_plugin_entry_wins(config, store):
    assert config.options("/a") == Options()
    write("stallLimit = 5\njudgeEnabled = true")
    assert config.options("/a") == Options(stall_limit=5, judge_enabled=True)
    assert config.options("/a") is config.options("/a")
    store.hosts.loaded("/a", "host", {"stallLimit": 7})
    assert config.options("/a") == Options(stall_limit=7, judge_enabled=True)
    assert config.options("/b").stall_limit == 5
    paths.config_file().unlink()
    assert config.options("/a") == Options(stall_limit=7)
    assert config.problems() == []


def test_values_as_people_write_them(config, home):
    lines = [
        'stallLimit = "4"',
        'defaultCapTokens = "1.5M"',
        'ignore = "dist"',
        'model = ""',
        "reviewers = []",
    ]
    write("\r\n".join([*lines, 'allowWrite = ["~/data", "../out"]']), "utf-8-sig")
    assert config.options(str(home / "a/b")) == Options(
        stall_limit=4,
        default_cap_tokens=1_500_000,
        ignore=("dist",),
        reviewers=(),
        allow_write=(str(home / "data"), str(home / "a/out")),
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *[(f"stallLimit = {value}", "above 0") for value in ("0", "-1", "2.5", "true", '"many"', "[3]")],
        *[(f"checkInDelaySec = {value}", "seconds above 0") for value in ("nan", "inf", "0", '"5m"')],
        ("defaultCapTurns = 0", "above 0"),
        ("judgeEnabled = 7", "true or false"),
        ('model = "gpt"', "provider/model"),
        ('allowWrite = [""]', "list of folders"),
        ("stall_limit = 9", "Did you mean stallLimit?"),
        ('notifyURL = "http://localhost/s3cret"', "Did you mean notifyUrl?"),
        ('notifyUrl = "localhost/s3cret"', "http://"),
        ('notifyCommand = ["send", "s3cret"]', "shell command"),
        ("[goaltui]\nstallLimit = 9", "top level"),
    ],
)
def test_a_bad_setting_costs_only_itself(config, line, message):
    write(f'wakeText = "Go on"\n{line}')
    assert config.options("/a") == Options(wake_text="Go on")
    [problem] = config.problems()
    assert message in problem
    assert str(paths.config_file()) in problem
    assert "s3cret" not in problem


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [("stallLimit = 5\nnotifyUrl = s3cret", "utf-8", "line 2"), ("stallLimit = 5", "utf-16", "UTF-8")],
)
def test_a_file_that_cant_be_read_is_named(config, text, encoding, message):
    write(text, encoding)
    assert config.options("/a") == Options()
    [problem] = config.problems()
    assert message in problem
    assert "s3cret" not in problem


def test_a_bad_override_leaves_the_files_value_and_is_told_once(config, store):
    write("stallLimit = 5")
    for directory in ("/a", "/b"):
        store.hosts.loaded(directory, "host", {"stallLimit": None})
    assert config.options("/a").stall_limit == 5
    [problem] = config.problems()
    assert "OpenCode's config" in problem
