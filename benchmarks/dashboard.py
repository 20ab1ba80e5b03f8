"""The dashboard on a pseudo-terminal, beside a bare Textual app, toolong and lnav.

Needs `lnav`, and toolong's `tl` from a virtual environment of its own, on PATH.
"""

import random
import statistics
import subprocess
import sys
import threading
import time

from benchmarks import dashboard_stores as stores
from benchmarks.figures import Figure, show
from benchmarks.screen import Screen
from goaltui.guard.model.host_state import Work
from goaltui.guard.store.hosts import BEAT_SECONDS
from tests.support.builder import altered
from tests.support.fake_service import FakeService

OURS = (sys.executable, "-m", "goaltui")
BARE_APP = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("bare-app")

Bare().run()
"""
BARE = (sys.executable, "-c", BARE_APP)
FLOOD = "while :; do seq -f 'line %g of a shell that floods its output' 2000; sleep 0.02; done"
IDLE_SECONDS = 60
STEPS_AN_HOUR = 3600
MESSAGES, EVENTS_A_SECOND = 10_000, 200


def medians(rounds: list[tuple[float, ...]]) -> list[float]:
    """The first round compiles bytecode and fills caches."""
    return [statistics.median(each) for each in zip(*rounds[1:], strict=True)]


def time_to(text: str, *command: str) -> float:
    with Screen(command) as screen:
        return screen.shows(text)


def first_frame() -> list[Figure]:
    with stores.fresh_store(goals=5):
        ours, bare = medians([(time_to("step-of-000", *OURS), time_to("bare-app", *BARE)) for _ in range(16)])
    return [Figure("first frame with data", ours, "ms", "bare Textual app", bare, 1.75)]


def idle() -> list[Figure]:
    with stores.fresh_store(goals=5) as store:
        with Screen(OURS) as warm_up:
            warm_up.settle()
        with Screen(OURS) as ours, Screen(BARE) as bare:
            ours.settle()
            before = ours.cpu_seconds, bare.cpu_seconds
            for _ in range(IDLE_SECONDS // BEAT_SECONDS):
                stores.beat(store)
                ours.rest(BEAT_SECONDS)
            figures = [
                Figure("idle CPU", (ours.cpu_seconds - before[0]) / IDLE_SECONDS * 100, "%", target=0.5),
                Figure(
                    "idle CPU, bare Textual app", (bare.cpu_seconds - before[1]) / IDLE_SECONDS * 100, "%"
                ),
                Figure("idle memory", ours.megabytes, "MB", target=80),
                Figure("idle memory, bare Textual app", bare.megabytes, "MB"),
            ]
            sizes = []
            for number in range(STEPS_AN_HOUR):
                stores.step(store, f"g{number % 5}", f"step {number}")
                stores.beat(store)
                ours.rest(0.02)
                sizes.append(ours.megabytes)
    early = sizes[STEPS_AN_HOUR // 6]
    return [
        *figures,
        Figure("memory after an hour's events", sizes[-1], "MB", "after ten minutes'", early, 1.05),
    ]


def long_log() -> list[Figure]:
    def ours(opening: str) -> float:
        with Screen(OURS) as screen:
            screen.shows(stores.NEWEST)
            for key in opening:
                screen.send(key)
                screen.settle()
            return screen.shows("quagga", screen.send("/zebra\r"))

    def lnav(file: str) -> float:
        with Screen(("lnav", file)) as screen:
            screen.shows("reason")
            screen.settle()
            return screen.shows("999999", screen.send(":filter-in zebra\r"))  # So many lines are not shown.

    with stores.fresh_store(goals=1) as store:
        file = str(stores.long_log(store, 1_000_000))
        newest = medians(
            [(time_to(stores.NEWEST, *OURS), time_to(stores.NEWEST, "tl", file)) for _ in range(8)]
        )
        everything, one_goal, theirs = medians([(ours("lo\r"), ours("l"), lnav(file)) for _ in range(4)])
    return [
        Figure("newest of a million decisions on screen", newest[0], "ms", "toolong", newest[1], 0.5),
        Figure("filter a million decisions", everything, "ms", "lnav", theirs, 0.25),
        Figure("filter one goal that has them all", one_goal, "ms", "lnav", theirs, 0.25),
    ]


def lag(goals: int, flood: bool) -> list[Figure]:
    chance, changes, keys = random.Random(0), [], []
    with stores.fresh_store(goals) as store, (store.folder.parent / "shell.out").open("w") as output:
        if flood:
            shell = Work(
                kind="shell", id="sh", session="s", label="seq", started=time.time(), file=output.name
            )
            for goal in store.goals.all()[:2]:
                store.goals.save(altered(goal, running=(shell,)))
        with (
            subprocess.Popen(FLOOD if flood else "", shell=True, stdout=output) as job,
            Screen(OURS) as screen,
        ):
            try:
                screen.shows("step-of-000")
                screen.rest(5)
                for number in range(100):
                    stores.beat(store)
                    screen.rest(chance.uniform(0.1, 0.3))
                    keys.append(screen.shows(f"step-of-00{1 - number % 2}", screen.send("jk"[number % 2])))
                    screen.rest(chance.uniform(0.1, 0.3))
                    stores.step(store, f"g{1 - number % 2}", f"news-{number}.")
                    changes.append(screen.shows(f"news-{number}.", time.perf_counter()))
            finally:
                job.kill()
    setting = f"{goals} goals" + (" and a flooding shell" if flood else "")
    return [
        Figure(f"{what}, p95, {setting}", statistics.quantiles(times, n=20)[-1], "ms", target=target)
        for what, times, target in (("change to screen", changes, 150), ("keystroke", keys, 50))
    ]


def transcript(seconds: float = 25) -> list[Figure]:
    """Presses keys in a transcript of 10,000 messages, while 200 events a second stream in."""

    def stream(service: FakeService, over: threading.Event) -> None:
        due = time.perf_counter()
        while not over.is_set():
            for _ in service.step("Short steps fill memory fastest."):
                due += 1 / EVENTS_A_SECOND
                time.sleep(max(0, due - time.perf_counter()))

    chance, over, keys, sizes = random.Random(0), threading.Event(), [], []
    with (
        stores.fresh_store(goals=1) as store,
        FakeService(store.goals.all()[0].session, MESSAGES) as service,
        Screen(OURS) as screen,
    ):
        screen.shows("step-of-000")
        screen.send("w")
        screen.shows(f"Step {MESSAGES - 1}.")
        threading.Thread(target=stream, args=(service, over), daemon=True).start()
        screen.rest(5)
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            stores.beat(store)
            for key, answer, rest in (("k", "f follows", 0.1), ("f", "─ live", 0.3)):
                keys.append(screen.shows(answer, screen.send(key)))
                screen.rest(chance.uniform(rest / 2, rest * 1.5))
            sizes.append(screen.megabytes)
        over.set()
        screen.rest(1)
        search = screen.shows("case_17 ", screen.send("/Step 17.\r"))
    return [
        Figure("keystroke, p95, streaming transcript", statistics.quantiles(keys, n=20)[-1], "ms", target=50),
        Figure("memory at the stream's end", sizes[-1], "MB", "halfway", sizes[len(sizes) // 2], 1.05),
        Figure(f"search back through {MESSAGES} messages", search, "ms"),
    ]


def measure() -> list[Figure]:
    return [*first_frame(), *idle(), *long_log(), *transcript(), *lag(5, flood=False), *lag(200, flood=True)]


if __name__ == "__main__":
    show(measure())
