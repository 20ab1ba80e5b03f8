"""Reads the files in which runners report their tests. A file that was cut short reports nothing more."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from goaltui.guard.proof.testrun.results import Case, Outcome

SPARE = "pytest.xml"
_JEST_STATUS = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_JVM_BUILD_FILES = ("pom.xml", "*.gradle", "*.gradle.kts")
_JVM_REPORTS = {"target": "*-reports/TEST-*.xml", "build": "test-results/*/TEST-*.xml"}
_UP_TO_DATE = re.compile(r"^(?:> Task )?:((?:[^:\s]+:)*)(\w*[tT]est) UP-TO-DATE", re.MULTILINE)


def hooked(folder: Path) -> Iterator[Case]:
    """Reads what the hooks wrote for pytest, unittest, mocha and `node --test`."""
    for report in sorted(folder.glob("*.jsonl")):
        with suppress(ValueError):
            for test, outcome, *rest in map(json.loads, report.read_bytes().splitlines()):
                yield Case(test, Outcome(outcome), *rest)


def jest(folder: Path) -> Iterator[Case]:
    """Reads jest's JSON, which vitest writes too."""
    for report in sorted(folder.glob("*.json")):
        with suppress(ValueError):
            for suite in json.loads(report.read_bytes())["testResults"]:
                file, tests = suite["name"], suite["assertionResults"]
                for test in tests:
                    name = "::".join(filter(None, [file, *test["ancestorTitles"], test["title"]]))
                    outcome = _JEST_STATUS.get(test["status"], Outcome.SKIPPED)
                    yield Case(name, outcome, "\n".join(test.get("failureMessages") or ()), file)
                if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
                    yield Case(file, Outcome.FAILED, suite["message"], file)


def junit(report: Path) -> Iterator[Case]:
    if not report.exists():
        return
    from junitparser import JUnitXml, JUnitXmlError  # Most projects never need it.

    with suppress(SyntaxError, JUnitXmlError):
        for suite in JUnitXml.fromfile(str(report)):
            for test in suite:
                outcome = Outcome.SKIPPED if test.is_skipped else Outcome.FAILED
                why = "\n".join(result.text or result.message or "" for result in test.result)
                name = "::".join(filter(None, [test.classname, test.name]))
                yield Case(name, Outcome.PASSED if test.is_passed else outcome, why)


def maven_and_gradle(root: Path, output: str, *, since: int) -> Iterator[Case]:
    """Reads the reports that this run wrote, and older ones only for tasks that Gradle calls up to date."""
    if not any(any(root.glob(above + name)) for above in ("", "*/") for name in _JVM_BUILD_FILES):
        return
    for parent, folders, _ in os.walk(root):
        for name in _JVM_REPORTS.keys() & folders:
            for report in sorted(Path(parent, name).glob(_JVM_REPORTS[name])):
                if report.stat().st_mtime_ns >= since:
                    yield from junit(report)
        folders[:] = sorted(set(folders) - {*_JVM_REPORTS, ".git", "node_modules", "src"})
    for module, task in _UP_TO_DATE.findall(output):
        for report in sorted(Path(root, module.replace(":", "/"), "build/test-results", task).glob("*.xml")):
            yield from junit(report)
