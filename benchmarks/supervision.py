"""What supervision costs on the real host, beside the built-in goal and a client that says "continue"."""

import json
import statistics
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from benchmarks.figures import Figure, show
from tests.rig import Reply, Rig, Turn, call, say, script
from tests.support.machine import Machine, credulous

TURNS, WARM_UP_ROUNDS, ROUNDS = 20, 2, 4
STARTS = 3  # Two starts of the same host can differ in speed by a tenth.
OBJECTIVE = "Survey the project in twenty steps"
COMMAND = "head -c 6000 /dev/urandom | base64"  # 8 KB that were never seen before.


class Worker:
    """A model that answers at once. Each turn is a shell call, and a line of text."""

    def __init__(self, *, claims: bool = False) -> None:
        self.claims, self.shells = claims, 0
        self.exchanges: list[tuple[Turn, Reply]] = []
        self.finished = threading.Event()

    def __call__(self, turn: Turn) -> Reply:
        reply = self._reply(turn)
        self.exchanges.append((turn, reply))
        return reply

    def _reply(self, turn: Turn) -> Reply:
        last = self.shells == TURNS
        if "goal_verdict" in turn.tools:
            return credulous(turn)
        if turn.last.startswith("Stop acting as the assistant"):  # The built-in loop wants a verdict.
            if last:
                self.finished.set()
            verdict = {
                "reason": f"{self.shells} steps are done.",
                "next_step": f"Take step {self.shells + 1}.",
            }
            return say(json.dumps({"verdict": "done" if last else "continue", **verdict}))
        if turn.role == "user":
            self.shells += 1
            return call("shell", command=COMMAND)
        if last and self.claims and not turn.last.startswith("Goal completed"):
            return call("goal_complete", evidence=f"I ran `{COMMAND}` twenty times, and it exited 0.")
        if last and (self.claims or "A goal is now active" not in turn.text):
            self.finished.set()
        return say(f"Step {self.shells} is done.")

    def sent(self) -> int:
        return sum(int(turn.headers["content-length"]) for turn, _ in self.exchanges)

    def waits(self, after: Callable[[Reply], bool]) -> list[float]:
        """Milliseconds from such an answer to the next request that is about the work."""
        work = [each for each in self.exchanges if not each[1].text.startswith("{")][: 2 * TURNS]
        return [
            (later.at - turn.answered) * 1000 for (turn, reply), (later, _) in pairwise(work) if after(reply)
        ]


def nudge_on_idle(rig: Rig, sessions: set[str]) -> None:
    def handle(event: dict) -> None:
        ended = event["type"] == "session.execution.succeeded" and event["data"]["sessionID"]
        if ended in sessions and not rig.script.finished.is_set():
            rig.prompt(ended, "continue")

    rig.on_event(handle)


def play(rig: Rig, nudged: set[str], *, goal: bool) -> Worker:
    worker = rig.script = Worker(claims=goal and isinstance(rig, Machine))
    session = rig.session()
    if goal:
        rig.command(session, "goal", OBJECTIVE)
    else:
        nudged.add(session)
        rig.prompt(session, OBJECTIVE)
    assert worker.finished.wait(60), worker.exchanges[-1][0].last
    nudged.discard(session)
    rig.until(lambda: not rig.api("GET", "/api/session/active")["data"])
    return worker


def play_rounds() -> Iterator[tuple[str, Worker]]:
    """Start both hosts, and give each the same amount of work in turn."""
    nudged: set[str] = set()
    with Rig(script()) as bare, Machine() as ours:
        for rig in (bare, ours):
            rig.start()
            rig.load("goal-view" if rig is ours else "goal")
            nudge_on_idle(rig, nudged)
        kinds = [
            *(("floor", bare, False), ("ours", ours, True)),
            *(("built-in", bare, True), ("no goal", ours, False)),
            *(("floor", bare, False), ("text rules", ours, True)),
        ]
        for round_ in range(WARM_UP_ROUNDS + ROUNDS):
            for name, rig, goal in kinds:
                ours.configure(sandbox=name != "text rules")
                worker = play(rig, nudged, goal=goal)
                if round_ >= WARM_UP_ROUNDS:
                    yield name, worker
        assert all(goal.status == "completed" for goal in ours.store.goals.all())


def measure() -> list[Figure]:
    runs: defaultdict[str, list[Worker]] = defaultdict(list)
    for _ in range(STARTS):
        for name, worker in play_rounds():
            runs[name].append(worker)

    def median(name: str, values: Callable[[Worker], Iterable[float]]) -> float:
        return statistics.median(value for worker in runs[name] for value in values(worker))

    sent = {name: median(name, lambda worker: [worker.sent() / 1e6]) for name in runs}
    gap = {name: median(name, lambda worker: worker.waits(lambda reply: not reply.calls)) for name in runs}
    step = {name: median(name, lambda worker: worker.waits(lambda reply: bool(reply.calls))) for name in runs}
    beyond = {name: value - sent["floor"] for name, value in sent.items()}
    return [
        Figure("Sent to the model by the floor", sent["floor"], "MB"),
        Figure("Sent beyond the floor", beyond["ours"], "MB", "built-in /goal", beyond["built-in"], 0.2),
        Figure("Gap between turns", gap["ours"], "ms", "floor", gap["floor"], 1.5),
        Figure("Gap between turns", gap["ours"], "ms", "built-in /goal", gap["built-in"]),
        Figure("Tool step, with a goal", step["ours"], "ms", "floor", step["floor"], 1.35),
        Figure("Tool step, with text rules only", step["text rules"], "ms", "floor", step["floor"]),
        Figure("Tool step, without a goal", step["no goal"], "ms", "floor", step["floor"], 1.05),
    ]


if __name__ == "__main__":
    show(measure())
