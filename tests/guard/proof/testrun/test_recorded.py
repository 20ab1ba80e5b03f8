"""The runners that are slow to install, replayed from what they really wrote for the suites in `suites.py`.

The versions were cargo 1.95, Surefire 2.22 and Gradle 9.3. Machine details are cut from the reports.
"""

import os
from pathlib import Path

import pytest

from goaltui.guard.execution.processes import Execution
from goaltui.guard.proof.testrun import run_tests
from tests.guard.proof.conftest import FIX, SHOP, changes, claims
from tests.guard.proof.testrun import suites
from tests.support.builder import write

RECORDED = {"RECORDED": str(Path(__file__).with_name("recorded"))}
MAVEN, GRADLE = "app/target/surefire-reports", "app/build/test-results/test"


@pytest.mark.parametrize(
    ("replay", "expected"),
    [
        ('cat "$RECORDED/go.txt"; seq 20000', suites.GO_OUTCOMES),
        ('cat "$RECORDED/cargo.txt"', suites.CARGO_OUTCOMES),
        (f'cp "$RECORDED/maven.xml" {MAVEN}/TEST-cart.xml', suites.JAVA_OUTCOMES),
        (f'cp "$RECORDED/gradle.xml" {GRADLE}/TEST-cart.xml', suites.JAVA_OUTCOMES),
        (f'head -c 400 "$RECORDED/maven.xml" > {MAVEN}/TEST-cart.xml', {}),
        ("echo '> Task :app:test UP-TO-DATE'", {"old": "passed"}),
    ],
)
async def test_only_the_tests_of_this_run_are_reported(tmp_path, replay, expected):
    old = [f"{folder}/TEST-old.xml" for folder in (MAVEN, GRADLE)]
    write(tmp_path, {"pom.xml": "", **dict.fromkeys(old, '<testsuite><testcase name="old"/></testsuite>')})
    for report in old:
        os.utime(tmp_path / report, (0, 0))
    results = await run_tests(replay, Execution(tmp_path, os.environ | RECORDED))
    assert {test: case.outcome for test, case in results.tests.items()} == (expected or {replay: "passed"})


def test_reports_that_are_written_in_a_scratch_view_are_read(night, play):
    failure = "$(grep -q round cart.py || echo '<failure/>')"
    report = f"<testsuite><testcase name='rounds'>{failure}</testcase></testsuite>"
    night.configure(checks=(f'mkdir -p {MAVEN}; echo "{report}" > {MAVEN}/TEST-cart.xml',))
    (answer,) = play(changes(FIX), claims(), files=SHOP | {"pom.xml": "", ".gitignore": "target"})
    assert answer.startswith("Goal completed, verified: 1 test fails without the change")
