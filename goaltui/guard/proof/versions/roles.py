"""Tells the files that test a project from the files that are tested."""

import re

_TEST_FILE = re.compile(
    r"""(?:^|/)(?:test[_-][^/]*\.(?:py|rb|c|cc|cpp|sh|[cm]?[jt]s)|tests?\.(?:py|rs|[cm]?[jt]s|sh))$
    | _tests?\.\w+$ | _spec\.(?:rb|[jt]s|lua)$
    | [.-](?:test|spec|cy)\.[cm]?[jt]sx?$ | \.(?:bats|snap|ambr|golden)$
    | (?:Tests?|Spec|IT)\.(?:java|kt|scala|groovy|cs|fs|php|swift)$
    | (?:^|/)(?:(?:unit|integration|e2e)?[_-]?tests?|e2e|__\w*(?:tests|snapshots|mocks|fixtures)__
      | testdata | test[_-](?:data|helpers?|utils|support) | [\w.]+\.Tests)/
    | ^(?:specs?|testing|fixtures)/""",
    re.VERBOSE,
)
# Runners load these by their names alone, so a new one changes how the old tests run.
_SET_UP = re.compile(
    r"""(?:^|/)(?:conftest\.py | (?:site|user)customize\.py | pytest\.py | \.?pytest\.(?:ini|toml)
      | tox\.(?:ini|toml) | noxfile\.py | \.coveragerc | setupTests\.\w+ | \.mocharc[\w.]* | \.taprc
      | (?:jest|vitest|playwright|ava|karma)[.-](?:config|conf|setup|workspace)\.[\w.]+
      | \.rspec | nextest\.toml | phpunit\.xml[\w.]* | \w+\.runsettings
      | \.?ruff\.toml | \.?mypy\.ini | pyrightconfig\.json | \.flake8 | \.?pylintrc | eslint\.config\.\w+
      | \.eslint(?:rc[\w.]*|ignore) | biome\.jsonc? | \.golangci\.\w+ | \.rubocop[\w.]*)$""",
    re.VERBOSE,
)
_CHECK_SCRIPT = re.compile(
    r"(?i)(?:^|[/_.-])(?:check|verify|validate|ci|lint|(?:run)?tests?)(?:[_.-][^/]*)?(?<!\.md)(?<!\.txt)$"
)
SOURCE_SUFFIXES = (
    "pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|cs|fs|rb|[ch]|cc|[ch]pp|swift|php|exs?|sh|sql"
    "|toml|ini|cfg|gradle"
)
_SOURCE = re.compile(rf"\.(?:{SOURCE_SUFFIXES})$")


def is_test_file(path: str) -> bool:
    """Whether the file holds tests, or their helpers, fixtures or snapshots."""
    return bool(_TEST_FILE.search(path)) and "src/main/" not in path


def is_set_up(path: str) -> bool:
    """Whether the file configures a test runner or a linter."""
    return bool(_SET_UP.search(path))


def may_be_check_script(path: str) -> bool:
    """Whether a file that a check's command names is more likely its script than its subject."""
    return bool(_CHECK_SCRIPT.search(path))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))
