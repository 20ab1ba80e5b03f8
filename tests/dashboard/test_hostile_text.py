"""Whatever a user, a model or a shell writes stays text, on every screen."""

import pytest
from rich.cells import cell_len

from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Rules, Status, Task
from goaltui.guard.model.host_state import Ask
from goaltui.guard.model.journal import Checkpoint, Kind
from goaltui.guard.model.proof import Call, CheckRun, Evidence, Gate, GateName, GateState, Verdict
from goaltui.guard.operations import checkpoint_history
from goaltui.opencode.service.records import FormField, Option
from goaltui.opencode.service.transcript import MOST_CHARACTERS, Entry, Patch, Voice
from tests.dashboard import night
from tests.support.builder import altered
from tests.support.pilot import NARROW, TINY, WIDE

# What is written, and what of it must be on screen.
TEXTS = {
    "markup": ("[/x][b]$y[@click=app.quit]z", "[/x][b]"),
    "escapes": ("\x1b[2J\x1b]0;owned\x07ab\x9b\x00\x08\u202ecd\x1b[31m\te\x0c\x85f\u2028g", "abcd"),
    "wide": ("取消这个目标 👩‍👩‍👧 e\u0301 " * 20, "取消这"),
    "megabyte": ("long" * 250_000, "longlong"),
}


def fill_with(text, store, home):
    project, now = home / "[b]" / "[red]x", night.NOW
    project.mkdir(parents=True)
    goal = night.invented_goal(
        "audit",
        text,
        project,
        next_step=text,
        last_words=text,
        stall_report=text,
        rules=Rules(checks=(text,), protect=(text,), reviewers=(text,)),
        tasks=(Task("t1", text),),
        asks=(Ask(kind="question", id="f1", session="s", text=text, time=now),),
        declined=(Ask(kind="permission", id="p1", session="s", text=text, time=now),),
        work=(night.shell(home, text, text),),
        gates=(Gate(GateName.INTEGRITY, GateState.FAIL, text, text),),
        runs=(CheckRun(command=text, time=now, seconds=1, exit=None, problem=text, output=text),),
        verdicts=(Verdict(reviewer=text, passed=False, reason=text, findings=(text,), tree=None, time=now),),
        evidence=(Evidence(text=text, time=now, phase=1, accepted=False),),
    )
    snapshots = checkpoint_history.snapshots_of(store, goal)
    for number in range(2):
        (project / "[b]a.py").write_bytes(f"{text.replace(chr(0), '')}\n".encode() * number)
        tree = snapshots.take()
        store.checkpoints.add("audit", Checkpoint(number=number, time=now, tree=tree, reason=text))
    store.goals.save(altered(goal, latest=tree))
    store.ledger.record(
        "audit", Call(id="c", session="s", time=now, tool="shell", input=text, output=text, is_check=True)
    )
    night.log(store, "audit", now, Kind.DENIAL, text)
    night.add_test_runs(store, "audit", text, text)
    night.beat(store)


@pytest.mark.parametrize(("name", "size"), zip(TEXTS, [WIDE, NARROW, TINY, NARROW], strict=True), ids=TEXTS)
async def test_it_stays_text_on_every_screen(opened, empty_store, link, home, name, size):
    text, shown = TEXTS[name]
    fill_with(text, empty_store, home)
    link.fields = [FormField("q0", "string", text, text, (Option("a", text, text),), False)]
    said = text[:MOST_CHARACTERS]
    patches = (Patch(said, f"@@ -0,0 +1 @@\n+{said}"),)
    link.entries = [Entry(voice, 0, voice, said, tool=said, detail=said, patches=patches) for voice in Voice]
    link.failure = GoaltuiError(text)
    tour = [
        (["enter", "pagedown"], "esc back"),
        (["l"], "denial"),
        (["l", "enter"], "Decision 1"),
        (["s"], "Output"),
        (["s", "x"], "End this shell?"),
        (["w"], "Transcript"),
        (["w", "g", "enter", "pagedown"], "Transcript"),
        (["P"], "Proof"),
        (["P", "enter"], "Broken"),
        (["t"], "Tasks"),
        (["d"], "+1"),
        (["o"], "Active"),
        (["a"], "Question"),
        (["m"], "Message"),
        (["c"], "Clear this goal?"),
    ]
    async with opened(size, notifications=True) as ui:
        await ui.until(lambda: shown in ui.toasts)
        ui.app.clear_notifications()
        ui.app.told.clear()
        for keys, landmark in tour:
            await ui.press(*keys)
            await ui.sees(landmark, shown)
            assert {cell_len(row) for row in ui.rows} == {size[0]}
            assert all(row.isprintable() for row in ui.rows), keys
            assert "owned" not in ui.text
            while len(ui.app.screen_stack) > 1 or ui.app.focused.id != "goals":
                await ui.press("escape")
    assert empty_store.goals.get("audit").status is Status.ACTIVE


async def test_pasted_escape_sequences_reach_no_field(opened, store):
    async with opened(NARROW) as ui:
        for keys in (["/"], ["n"], ["n", "tab"]):
            await ui.press(*keys)
            await ui.paste("a\x1b]0;owned\x07b")
            assert all(row.isprintable() for row in ui.rows), keys
            await ui.press("escape")
