import os

import pytest

from goaltui.guard.runtime import floods
from tests.support.simulator import HOUR, prints, talks


@pytest.fixture
def output(night, tmp_path):
    """The file of a background job. Tests make it sparse, so that it takes no room."""
    file = tmp_path / "output"
    file.touch()
    session = night.start(
        lambda turn: turn.shell("build", prints(after=HOUR), background=True, file=str(file)), talks
    )
    night.until(lambda: session.jobs)
    return file


def test_large_output_is_told_of_once_and_then_ended(night, notified, output):
    os.truncate(output, 300 * 10**6)
    night.wait(60)
    [told] = notified
    assert told.endswith("(build) has printed 300 MB, and goes on.")
    assert told in night.prompts[1]
    os.truncate(output, 1001 * 10**6)
    night.wait(1)
    assert (night.session.jobs, output.stat().st_size) == ({}, 0)
    night.wait(5)
    assert "was ended" in notified[1]


def test_on_a_small_disk_a_job_is_ended_sooner(night, notified, output, monkeypatch):
    monkeypatch.setattr(floods, "free_bytes", lambda path: 30 * 10**6)
    os.truncate(output, 40 * 10**6)
    night.wait(10)
    assert not night.session.jobs
    assert "40 MB, and was ended" in notified[0]
