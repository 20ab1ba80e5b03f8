import pytest

from goaltui.guard.model.journal import Kind
from goaltui.guard.store.log import LogFilter
from tests.rig import in_temp, script
from tests.support.machine import Machine, credulous


@pytest.fixture(scope="module")
def _shared_machine(version):
    with Machine(version) as machine:
        machine.start()
        yield machine


@pytest.fixture
def machine(_shared_machine):
    """A running service. It is shared, so a test that kills anything makes its own."""
    machine = _shared_machine
    machine.others, machine.reviewer = script(), credulous
    machine.configure()
    start = machine.store.log.newest()
    yield machine
    for goal in machine.store.goals.all():
        if goal.open:
            machine.command(goal.session, "goal-clear")
    problems = machine.store.log.after(start, LogFilter(kinds=[Kind.PROBLEM]))
    assert [line.reason for line in problems if "a fault in goaltui" in line.reason] == []


@pytest.fixture
def outside(machine, request):
    """A new folder in which no goal may write."""
    if in_temp(machine.home):
        pytest.skip("the rig lies in a temp folder, where all may be written. Set GOALTUI_RIG_ROOT.")
    folder = machine.home / f"outside-{abs(hash(request.node.name))}"
    folder.mkdir()
    return folder
