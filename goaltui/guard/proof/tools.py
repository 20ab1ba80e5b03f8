"""The test, build, lint and type-check tools that the guard knows, as data."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Tool:
    """Lists of options are separated by spaces."""

    tests: bool = False
    quiet: bool = False  # A pass may print no count of tests, and is a pass all the same.
    tasks: bool = False  # Its operands name tasks, rather than files.
    one_dash: bool = False  # Spells long options with one dash, so `-race` is no bundle of letters.
    paths: bool = False  # Its operands are paths, so any other word is the value of an option.
    packages: bool = False  # Its operands are Go packages, which take in no folder below them.
    filters: str = ""  # Options with a value that narrow the run.
    narrows: str = ""  # Options without a value that narrow it.
    widens: str = ""
    valued: str = ""  # Other options that take a value.
    chdir: str = ""
    needs: str = ""  # It checks only with one of these options.
    inert: str = ""  # With one of these it checks nothing, or never ends.
    lenient: str = ""  # With one of these it exits 0 in spite of failures.
    implies: tuple[str, ...] = ()  # Other runners that a pass vouches for.
    suffixes: tuple[str, ...] = ()  # Of the test files that it finds by itself.


INERT = "--version -version --help -h --watch --watchAll --dry-run --init --list --show-config --print-config"

_PYTEST = Tool(
    paths=True,
    tests=True,
    quiet=True,
    filters="-k -m --deselect --ignore --ignore-glob -c -o --override-ini",
    narrows="--lf --last-failed --sw --stepwise --testmon --noconftest",
    valued="-n -p -W -r --tb --maxfail --timeout --durations --cov --cov-report --cov-fail-under --junitxml "
    "--junit-xml --rootdir --basetemp --color --dist --log-level --log-cli-level --import-mode --capture",
    inert="-V --collect-only --co --fixtures --markers --setup-only --setup-plan",
    implies=("unittest",),
    suffixes=(".py",),
)
_JS_TEST = Tool(
    tests=True,
    quiet=True,
    filters="-t --testNamePattern --testPathPattern --testPathPatterns --testPathIgnorePatterns -g --grep "
    "--exclude --project --shard --test-name-pattern --test-skip-pattern --filter --spec -c --config",
    narrows="-o --onlyChanged --changed --onlyFailures --test-only --last-failed",
    valued="--reporter --reporters --test-reporter --require -r --import --loader --timeout --maxWorkers "
    "--workers --environment --env --outputFile --pool",
    lenient="--testFailureExitCode --pass-on-failing-test-suite",
    inert="--listTests --showConfig --ui --clearCache",
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
)
_GO = Tool(
    one_dash=True,
    packages=True,
    filters="-run -skip",
    narrows="-short",
    widens="-race",
    chdir="-C",
    inert="-list -c -n",
    valued="-o -count -timeout -tags -p -parallel -coverprofile -covermode -coverpkg -ldflags -bench -cpu",
)
_GO_TEST = replace(_GO, tests=True, quiet=True, implies=("go build",), suffixes=(".go",))
_CARGO = Tool(
    filters="-p --package --test --bin --example --exclude --skip -E --manifest-path",
    narrows="--lib --bins --doc --ignored --no-default-features",
    widens="--workspace --all --all-features --include-ignored",
    valued="-F --features -j --jobs --target --target-dir --profile --color --test-threads -D -W -A "
    "--message-format",
    inert="--no-run",
)
_CARGO_TEST = replace(
    _CARGO, tests=True, quiet=True, implies=("cargo build", "cargo check", "cargo test", "cargo nextest")
)
_DOTNET = Tool(
    filters="--filter",
    valued="-c --configuration -f --framework -v --verbosity -l --logger -o --output -r --collect",
    inert="-t --list-tests",
)
_RUBY_TEST = Tool(
    tests=True, filters="-e --example -t --tag -n --name --exclude-pattern", narrows="--only-failures",
    valued="-f --format -I -r --require --seed -o --out", suffixes=(".rb",),
)  # fmt: skip
_LINT = Tool(
    paths=True,
    filters="--select --ignore --exclude --extend-ignore --disable --only --except -p --project",
    valued="--config --config-file --format -f --output-format --ext --max-warnings --python-version",
    lenient="--exit-zero",
    inert="-w",
)
_FORMAT = replace(_LINT, needs="--check --check-only -c --verify-no-changes")
_PACKAGE_SCRIPTS = replace(
    _JS_TEST,
    tests=False,
    quiet=False,
    tasks=True,
    chdir="--prefix -C --dir --cwd",
    filters=f"{_JS_TEST.filters} -w --workspace -F -k",
    widens="--workspaces --recursive",
    valued="--reporter --loglevel --maxWorkers",
)
_MAKE = Tool(
    tasks=True,
    chdir="-C --directory",
    filters="-f --file",
    inert="-n --just-print -q -t -v -T",
    lenient="-i --ignore-errors",
)

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
TOOLS: dict[str, Tool] = {
    "pytest": _PYTEST,
    "unittest": Tool(tests=True, filters="-k -p --pattern", valued="-t", suffixes=(".py",)),
    **dict.fromkeys(
        ["tox", "nox", "hatch test", "manage.py test", "django-admin test"],
        Tool(tests=True, filters="-e -s -k --tag --exclude-tag", valued="--settings", inert="-l --notest",
             implies=("pytest", "unittest"), suffixes=(".py",)),
    ),
    **dict.fromkeys(["jest", "vitest", "mocha", "ava", "jasmine", "bun test", "deno test"], _JS_TEST),
    **dict.fromkeys(["playwright test", "cypress run"], _JS_TEST),
    **dict.fromkeys(["node", "tsx"], replace(_JS_TEST, needs="--test")),
    **dict.fromkeys(["go test", "gotestsum"], _GO_TEST),
    **dict.fromkeys(["go build", "go vet"], _GO),
    **dict.fromkeys(["cargo test", "cargo nextest"], _CARGO_TEST),
    **dict.fromkeys(["cargo build", "cargo clippy"], replace(_CARGO, implies=("cargo check",))),
    "cargo check": _CARGO,
    "dotnet test": replace(_DOTNET, tests=True, implies=("dotnet build",)),
    "dotnet build": _DOTNET,
    **dict.fromkeys(["rspec", "rails test"], _RUBY_TEST),
    "ctest": Tool(tests=True, filters="-R -E -L", valued="--test-dir -C -j", inert="-N"),
    **dict.fromkeys(["phpunit", "mix test", "swift test"], Tool(tests=True, filters="--filter --only")),
    **dict.fromkeys(["ruff check", "flake8", "pylint", "pre-commit run"], _LINT),
    **dict.fromkeys(["mypy", "pyright", "basedpyright", "ty check"], _LINT),
    **dict.fromkeys(["eslint", "oxlint", "biome check", "biome lint", "biome ci", "tsc", "vue-tsc"], _LINT),
    **dict.fromkeys(["deno lint", "deno check", "vite build", "next build", "next lint", "uv build"], _LINT),
    **dict.fromkeys(["golangci-lint run", "staticcheck", "rubocop", "standardrb", "shellcheck"], _LINT),
    **dict.fromkeys(["ruff format", "black", "isort", "prettier", "cargo fmt", "dotnet format"], _FORMAT),
    **dict.fromkeys(PACKAGE_MANAGERS, _PACKAGE_SCRIPTS),
    **dict.fromkeys(["make", "just"], _MAKE),
    "rake": replace(_MAKE, implies=("rspec", "rails test", "rake test", "rake spec"), suffixes=(".rb",)),
    "mvn": Tool(
        tasks=True, quiet=True, one_dash=True, filters="-pl --projects -f --file",
        valued="-D -P -T -s", inert="-v", lenient="--fail-never -fn",
    ),
    "gradle": Tool(
        tasks=True, quiet=True, filters="--tests -x --exclude-task", valued="-D -P --console",
        chdir="-p --project-dir", inert="-m -v -t --continuous",
    ),
    "sbt": Tool(tasks=True),
}  # fmt: skip

ALIASES = {
    "py.test": "pytest",
    "gmake": "make",
    "mvnw": "mvn",
    "mvnw.cmd": "mvn",
    "gradlew": "gradle",
    "gradlew.bat": "gradle",
}

# A file such as `test_cart.py` or `bin/test`, run as a program.
TEST_SCRIPT = Tool(tests=True, filters="-n --name -k", valued="-I -r --verbosity --settings --parallel")
TEST_SCRIPT_PATH = re.compile(
    r"(?:.*[/_.-])?(?:(?:run)?tests?|spec)(?:[_.-][^/]*)?\.(?:py|rb|[cm]?js|sh)|(?:\./)?(?:bin|scripts?)/test"
)

# Tasks are known by their names.
TEST_TASK = re.compile(r"(?:^|[:_-])(?:tests?|specs?|e2e|unit|pytest|coverage)(?:$|[:_-])|[a-z]Test$")
OTHER_TASK = re.compile(
    r"(?i)(?:^|[:_-])(?:build|compile\w*|assemble|all|lint|check|ci|verify|validate|vet|clippy|rubocop|mypy|tsc"
    r"|type-?check|types)(?:$|[:_-])"
)
NO_TASK = re.compile(r"(?i)watch|serve|\bdev\b|\bui\b|clean|setup|update")

# The phases of the JVM's build tools. Each runs those before it.
LIFECYCLES = {
    "mvn": ("compile", "test-compile", "test", "package", "verify", "install"),
    "gradle": ("compileJava", "compileKotlin", "test", "check", "build"),
}
