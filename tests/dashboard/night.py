"""An invented night in a real store, and a link that records what is asked of it."""

import asyncio
import os

from goaltui.dashboard.state.link import Connection, Reach
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.checks import Counts, Finding, Standing
from goaltui.guard.model.goal import Rules, Status, Task, TaskStatus
from goaltui.guard.model.host_state import Ask, Work
from goaltui.guard.model.journal import Checkpoint, Kind, Moment, Signals, TimeCategory
from goaltui.guard.model.proof import Call, CheckRun, Evidence, Gate, GateName, GateState, Label, Verdict
from goaltui.guard.operations import checkpoint_history
from goaltui.guard.store.test_runs import Place
from goaltui.opencode.service.records import FormField, Option
from goaltui.opencode.service.transcript import Entry, HistoryPage, Patch, Voice
from tests.support.builder import NOW, altered, beat, invented_goal, log
from tests.support.fake_service import PATCH

PASS, FAIL = GateState.PASS, GateState.FAIL
PARSE_BEFORE = '''\
import csv


def load(path, database):
    """Insert every row of a file."""
    for row in csv.DictReader(open(path)):
        database.insert("orders", row)
        database.commit()
'''
PARSE_AFTER = '''\
import csv
from itertools import batched

BATCH = 10_000  # Larger batches gain nothing.


def load(path, database):
    """Insert every row of a file."""
    with open(path, newline="") as file:
        for rows in batched(csv.DictReader(file), BATCH):
            database.insert_many("orders", rows)
    database.commit()
'''


def at(hours, minutes=0):
    return NOW + (hours - 7) * 3600 + (minutes - 2) * 60


class FakeLink:
    def __init__(self, connection=None):
        self.calls = []
        self.failure = None
        options = (Option("drop", "Drop it"), Option("keep", "Keep it, renamed"))
        self.fields = [FormField("q0", "string", "Table", "May I drop table invoices_old?", options, True)]
        self.entries = (
            Entry("1", at(6), Voice.USER, "Keep the old invoices readable"),
            Entry("2", at(6, 1), Voice.TEXT, "The loader commits after every row, which is why it is slow."),
            Entry("3", at(6, 2), Voice.TOOL, "parse.py", tool="edit", patches=(Patch("parse.py", PATCH),)),
            Entry("4", at(6, 3), Voice.TOOL, "pytest -q", tool="shell", failure="exit 1"),
            Entry("5", at(6, 4), Voice.TOOL, "make bench", tool="shell", finished=False),
        )
        self.changes = asyncio.Queue()
        self.first = connection or Connection(Reach.CONNECTED)

    async def connections(self):
        yield self.first
        while True:
            yield await self.changes.get()

    async def children(self, session):
        return {"ses_sub": self.entries[0].text}

    async def follow(self, session):
        yield HistoryPage(self.entries, None, None)
        await asyncio.Future()

    async def questions(self, ask):
        return self.fields

    def __getattr__(self, name):
        async def record(*arguments):
            if self.failure:
                raise self.failure
            self.calls.append((name, *arguments))

        return record

    def called(self, name):
        return [call[1:] for call in self.calls if call[0] == name]


def shell(home, command, output, shell_id="sh_1"):
    file = home / f"{shell_id}.out"
    file.write_bytes(output.encode(errors="replace"))
    os.utime(file, (NOW - 4, NOW - 4))
    return Work(
        kind="shell",
        id=shell_id,
        session="ses_audit",
        label=command,
        started=NOW - 192,
        foreground=True,
        file=str(file),
    )


def fill(store, home):
    shop, site = home / "code/shop", home / "code/site"
    (shop / "importer").mkdir(parents=True)
    with store.transaction():
        beat(store)
        for each in (_billing(shop), _csv(shop), _login(site), _audit(site, home), *_waiting(site)):
            store.goals.save(each)
        _records(store)


def add_checkpoints(store, goal_id="csv"):
    """Apart, because they take a few runs of git."""
    subject = store.goals.get(goal_id)
    snapshots = checkpoint_history.snapshots_of(store, subject)
    stages = (
        ("the goal's start", {"importer/parse.py": PARSE_BEFORE, "notes.txt": "slow\n"}),
        ("after turn 3", {"importer/parse.py": PARSE_AFTER}),
        (
            "after turn 9",
            {"tests_parse.py": "def test_load():\n    assert load(SAMPLE) == 3\n", "notes.txt": None},
        ),
    )
    for number, (reason, files) in enumerate(stages):
        for name, content in files.items():
            if content is None:
                (snapshots.root / name).unlink()
            else:
                (snapshots.root / name).write_bytes(content.encode())
        tree = snapshots.take()
        snapshots.keep(goal_id, tree)
        store.checkpoints.add(goal_id, Checkpoint(number=number, time=at(number), tree=tree, reason=reason))
    store.goals.save(altered(subject, latest=tree, checkpoints=len(stages)))


def add_test_runs(store, goal_id="csv", name="test_{}", output="E   assert 2 == 3"):
    """For a goal that has its checkpoints."""
    for checkpoint, passed in zip(store.checkpoints.of(goal_id), (208, 210, 211), strict=False):
        store.test_runs.add(
            goal_id, "pytest -q", checkpoint.tree, Place.PROJECT, Counts(passed, 212 - passed), ""
        )
    findings = [
        Finding(
            "pytest -q", name.replace("{}", str(number)), standing, output * (standing is not Standing.GONE)
        )
        for number, standing in enumerate([Standing.TURNED_GREEN, *Standing])
    ]
    store.test_runs.set_findings(goal_id, findings)


def _billing(project):
    failed = "FAILED tests/test_invoice.py::test_totals - KeyError: 'tax'\n2 failed, 210 passed in 48.1s"
    return invented_goal(
        "billing",
        "Migrate billing to the v2 API",
        project,
        created=at(4),
        rules=Rules(checks=("pytest -q",), reviewers=("goal-reviewer",), protect=("migrations/**",)),
        asks=(
            Ask(
                kind="question",
                id="f1",
                session="ses_billing",
                text="May I drop table invoices_old?",
                time=at(6, 20),
            ),
        ),
        caps=Caps(turns=40, cost=5),
        turns=9,
        spend=Spend(412_000, 3_100_000, 4.31),
        latest="9f2c1e7d",
        gates=(Gate(GateName.EVIDENCE, PASS, "names pytest -q"), Gate(GateName.CHECKS, FAIL, "1 of 1 fails")),
        runs=(
            CheckRun(command="pytest -q", time=at(6, 18), seconds=48, exit=1, output=failed, tree="9f2c1e7d"),
        ),
        tasks=(
            Task("t1", "Port the invoice client", TaskStatus.DONE),
            Task("t2", "Map the tax fields", TaskStatus.DOING),
            Task("t3", "Remove the v1 tables"),
        ),
        next_step="Map tax_rate to the new tax object",
        last_words="The old table blocks the migration, so I need your decision.",
    )


def _csv(project):
    reason = "the checks gate still fails: make bench exited 1"
    return invented_goal(
        "csv",
        "Speed up CSV import\nImport 1M rows in under 20 s, with identical output.",
        project,
        Status.COMPLETED,
        created=at(-1, 10),
        changed=at(3, 40),
        label=Label.UNVERIFIED,
        reason=reason,
        rules=Rules(reviewers=("goal-reviewer",)),
        caps=Caps(turns=40, tokens=2_000_000),
        turns=11,
        spend=Spend(1_240_000, 0, 7.8),
        latest="41ab07c2",
        gates=(
            Gate(GateName.EVIDENCE, PASS, "names pytest -q"),
            Gate(GateName.TASKS, GateState.NONE, "no tasks"),
            Gate(GateName.CHECKS, FAIL, "make bench exited 1", "21.4 s, over the limit of 20 s"),
            Gate(GateName.INTEGRITY, PASS, "no test was weakened"),
            Gate(GateName.REVIEW, PASS, "1 of 1 passed"),
        ),
        verdicts=(
            Verdict(
                reviewer="goal-reviewer",
                passed=True,
                reason="Output matches on all fixtures",
                tree="41ab07c2",
                time=at(3, 39),
            ),
        ),
        evidence=(
            Evidence(
                text="pytest -q passes, and memory use is unchanged", time=at(3, 38), phase=1, accepted=True
            ),
        ),
    )


def _login(project):
    ending = {"changed": at(1, 12), "label": Label.VERIFIED, "reason": "npm test passed; review: 2 of 2"}
    return invented_goal("login", "Fix the flaky login test", project, Status.COMPLETED, at(0), **ending)


def _audit(project, home):
    output = "collected 212 items\n\ntests/test_audit.py ......\ntests/test_export.py ....F..\n"
    helper = Work(
        kind="subagent", id="ses_sub", session="ses_sub", label="Survey the callers", started=NOW - 70
    )
    return invented_goal(
        "audit",
        "Add audit log export",
        project,
        created=at(5),
        turns=14,
        spend=Spend(230_000, 0, 1.12),
        work=(helper, shell(home, "pytest -v", output)),
    )


def _waiting(project):
    queued = {"reason": "starts when no goal in its project is active or paused"}
    return (
        invented_goal(
            "react",
            "Upgrade to React 19",
            project,
            Status.PAUSED,
            at(-2),
            changed=at(-2, 58),
            reason="paused by the user",
        ),
        invented_goal("docs", "Rewrite the API guide", project, Status.QUEUED, place=1, **queued),
        invented_goal("lint", "Turn on strict linting", project, Status.QUEUED, place=2, **queued),
        invented_goal(
            "old", "Try the new bundler", project, Status.CLEARED, at(-60), reason="cleared by the user"
        ),
    )


def _records(store):
    quiet = Signals(own_known=True)
    for entry in (
        ("csv", at(-1, 10), Kind.ACTIVE, "Speed up CSV import"),
        ("csv", at(0, 40), Kind.BACK_OFF, "provider quota; retry 01:20"),
        ("csv", at(1, 20), Kind.WAKE, "the provider is due back", quiet),
        ("csv", at(2, 30), Kind.HOLD, "1 background shell: make bench", Signals(own=1, own_known=True)),
        ("csv", at(3, 21), Kind.REFUSED, "checks: make bench exited 1"),
        ("csv", at(3, 39), Kind.VERDICT, "goal-reviewer: pass, Output matches on all fixtures"),
        ("csv", at(3, 40), Kind.COMPLETED, "unverified: make bench exited 1"),
        ("billing", at(4), Kind.ACTIVE, "Migrate billing to the v2 API"),
        ("billing", at(5, 2), Kind.WAKE, "the model stopped with 2 tasks open", quiet),
        ("audit", at(5, 30), Kind.WAKE, "the model stopped short", quiet),
        ("billing", at(6, 11), Kind.DENIAL, "git push --force rewrites a remote"),
        ("billing", at(6, 18), Kind.REFUSED, "checks: pytest -q exited 1"),
        ("billing", at(6, 20), Kind.ASK, "question: May I drop table invoices_old?"),
    ):
        log(store, *entry)
    breaks = {
        **dict.fromkeys(range(90, 130), TimeCategory.PROVIDER_DOWN),
        **dict.fromkeys(range(200, 230), TimeCategory.WAITING),
    }
    for goal_id, start, minutes, pauses in (
        ("csv", at(-1, 10), 270, breaks),
        ("billing", at(4), 141, {140: TimeCategory.WAITING}),
    ):
        tokens = 0
        for minute in range(0, minutes, 2):
            tokens += 0 if minute in pauses else 2000 + minute * 7919 % 23 * 300 + minute % 50 * 200
            store.timeline.add(
                goal_id, Moment(start + minute * 60, pauses.get(minute, TimeCategory.WORKING), tokens)
            )
    store.timeline.add("csv", Moment(at(3, 40), TimeCategory.STOPPED, store.timeline.of("csv")[-1].tokens))
    for number, (command, output, code) in enumerate(
        (("pytest -q", "212 passed in 48s", 0), ("make bench", "21.4 s", 1))
    ):
        call = Call(
            id=f"c{number}",
            session="ses_csv",
            time=at(3, 20),
            tool="shell",
            input=command,
            output=output,
            exit=code,
            is_check=True,
        )
        store.ledger.record("csv", call)
