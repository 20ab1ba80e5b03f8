"""Goals for tests to look at, made by the real engine on a clock that the test moves."""

import os
import time

from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Complete
from goaltui.guard.engine.events import Examined, FilesSeen, Prepared
from goaltui.guard.model.proof import Examination, Gate, GateName, GateState
from goaltui.guard.model.request import Request
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.store.hosts import GuardRecord


class Night:
    def __init__(self, store, project):
        self.store, self.project, self.now = store, project, time.time()
        self.control = Control(store, clock=lambda: self.now)

    def start(self, objective="Fix the tests", **request):
        session = f"ses_{len(self.store.goals.ids())}_Ab"
        goal = self.control.start(Request(objective=objective, **request), str(self.project), session).goal
        return self.apply(goal, Prepared(session, {}, self._tree(goal)))

    def apply(self, goal, *events):
        for event in events:
            goal = self.control.apply(goal.id, event).goal
        return goal

    def write(self, goal, **files):
        for name, content in files.items():
            (self.project / name).write_text(content)
        return self.apply(goal, FilesSeen(self._tree(goal), "end of a turn"))

    def complete(self, goal, evidence="pytest passes all 12 tests"):
        goal = self.apply(goal, Complete(evidence))
        gates = tuple(Gate(name, GateState.PASS) for name in GateName if name is not GateName.REVIEW)
        examination = Examination(tree=goal.tree, gates=gates, proof="pytest")
        return self.apply(goal, Examined(goal.claim.number, examination))

    def guard(self, pid=None, age=0, shell="/bin/bash"):
        self.store.hosts.beat(
            GuardRecord("host", pid or os.getpid(), True, "2.2.5", shell, time.time() - age)
        )

    def files(self):
        return {file.name: file.read_text() for file in self.project.iterdir() if file.is_file()}

    def _tree(self, goal):
        snapshots = snapshots_of(self.store, goal)
        tree = snapshots.take()
        snapshots.keep(goal.id, tree)
        return tree


def night_in(folder, store):
    project = (folder / "project").resolve()
    project.mkdir()
    (project / "app").write_text("one\n")
    return Night(store, project)
