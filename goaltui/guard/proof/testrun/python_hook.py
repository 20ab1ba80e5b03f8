"""Makes pytest and unittest report each test to the guard.

The project's own Python loads a copy of this file as `sitecustomize`, so it imports nothing of goaltui's.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import import_module, machinery

TYPE_CHECKING = False  # Importing `typing` would slow every Python that a test starts.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

REPORTS = "GOALTUI_REPORTS"
HERE = __file__[: -len("/sitecustomize.py")]
NOWHERE = f"{HERE}/bytecode"  # An empty cache, which goes with the run.


class Report:
    """One run's tests. It takes the variable while it lasts, so runs that its tests start report nothing."""

    def __init__(self) -> None:
        self.folder = os.environ.pop(REPORTS, "")
        self.rows: list[tuple[str, str, str, str, bool]] = []  # The fields of the guard's `Case`.

    def close(self) -> None:
        if self.folder:
            import json

            os.environ[REPORTS] = self.folder
            with suppress(OSError), open(f"{self.folder}/{os.getpid()}.jsonl", "a") as file:  # noqa: PTH123
                file.writelines(json.dumps(row) + "\n" for row in self.rows)


class PytestPlugin:
    def pytest_configure(self, config: Any) -> None:
        self.report, self.root = Report(), str(getattr(config, "rootpath", None) or config.rootdir)
        config.add_cleanup(self.report.close)
        if self.report.folder:  # A failure still fails the run, but no longer hides the tests after it.
            config.option.continue_on_collection_errors, config.option.maxfail = True, 0

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record(report, report.outcome)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.record(report, "skipped" if hasattr(report, "wasxfail") else report.outcome)

    def record(self, report: Any, outcome: str) -> None:
        test = f"{self.root}/{report.nodeid}"
        why = report.longreprtext if report.failed else ""
        inline = "[doctest]" in str(report.location)
        self.report.rows.append((test, outcome, why, test.partition("::")[0], inline))


def join_pytest(module: Any) -> None:
    create = module.PytestPluginManager.__init__

    def create_with_plugin(manager: Any) -> None:
        create(manager)
        manager.register(PytestPlugin())

    module.PytestPluginManager.__init__ = create_with_plugin
    spare = os.environ.get("GOALTUI_PYTEST_SPARE", "")
    os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace(spare, "").strip()


def join_unittest(module: Any) -> None:
    run, add_success = module.TextTestRunner.run, module.TextTestResult.addSuccess

    def note_success(result: Any, test: Any) -> None:
        vars(result).setdefault("goaltui_passed", []).append(unittest_row(test, "passed", ""))
        add_success(result, test)

    def run_and_report(runner: Any, suite: Any) -> Any:
        report = Report()
        try:
            result = run(runner, suite)
            report.rows += getattr(result, "goaltui_passed", ())
            unexpected = [(test, "It was expected to fail.") for test in result.unexpectedSuccesses]
            for outcome, tests in (
                ("failed", result.failures + result.errors + unexpected),
                ("skipped", result.skipped + result.expectedFailures),
            ):
                report.rows += [unittest_row(test, outcome, str(why)) for test, why in tests]
            return result
        finally:
            report.close()

    module.TextTestRunner.run, module.TextTestResult.addSuccess = run_and_report, note_success


def unittest_row(test: Any, outcome: str, why: str) -> tuple[str, str, str, str, bool]:
    """Names a subtest after its test, and a failed import or `setUpClass` after its module or class."""
    test = test.test_case if type(test).__name__ == "_SubTest" else test
    name, module = test.id().replace("unittest.loader._FailedTest.", ""), type(test).__module__
    if type(test).__name__ == "_ErrorHolder":
        name = name.partition("(")[2].rstrip(")")
    is_own = not module.startswith(("unittest.", "doctest"))
    file = getattr(sys.modules.get(module), "__file__", "") if is_own else ""
    return name, outcome, why, file or "", module == "doctest"


def is_outdated(source: Any, bytecode: Any) -> bool:
    """Python compares only sizes and whole seconds, so it misses an edit that came just after it compiled."""
    with suppress(OSError):
        return 0 <= os.stat(source).st_mtime - os.stat(bytecode).st_mtime < 1  # noqa: PTH116
    return False


def avoid_outdated_modules(module: Any) -> None:
    locate = module.cache_from_source

    def locate_current(source: Any, *arguments: Any, **options: Any) -> Any:
        bytecode = locate(source, *arguments, **options)
        return NOWHERE + bytecode if is_outdated(source, bytecode) else bytecode

    module.cache_from_source = locate_current


def avoid_outdated_tests(module: Any) -> None:
    locate: Any = getattr(module, "get_cache_dir", None)

    def locate_current(source: Any) -> Any:
        folder = locate(source)
        bytecode = folder / (source.stem + module.PYC_TAIL)
        return type(folder)(f"{NOWHERE}{folder}") if is_outdated(source, bytecode) else folder

    module.get_cache_dir = locate_current


class AfterImport:
    """An import finder that changes a few modules as soon as they have loaded."""

    def __init__(self, changes: Mapping[str, Callable[[Any], None]]) -> None:
        self.changes = changes

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = machinery.PathFinder.find_spec(name, path) if name in self.changes else None
        if spec and isinstance(spec.loader, machinery.SourceFileLoader):
            load = spec.loader.exec_module
            vars(spec.loader)["exec_module"] = lambda module: (load(module), self.changes[name](module))
        return spec


if __name__ == "sitecustomize":
    avoid_outdated_modules(sys.modules["_frozen_importlib_external"])
    CHANGES = {
        "_pytest.config": join_pytest,
        "_pytest.assertion.rewrite": avoid_outdated_tests,
        "unittest.runner": join_unittest,
    }
    sys.meta_path.insert(0, AfterImport(CHANGES))
    # This file hides any `sitecustomize` of the system's or the project's, which must still run.
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    hook = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ImportError:
        sys.modules[__name__] = hook
