"""Commands, tools and wakes on the real host."""

import threading
from dataclasses import replace

import pytest

from goaltui.guard.commands.slash import COMMANDS
from goaltui.guard.model.goal import Status
from goaltui.guard.model.journal import Kind
from tests.rig import Reply, call, say, script
from tests.support.machine import BLOCK, HANG, gated


def test_two_directories_share_one_guard_and_each_boundary_gets_one_wake(machine):
    runs = [machine.open(say("Soon."), say("Later."), BLOCK) for _ in range(2)]
    for run in runs:
        run.type("/goal Make it work")
    for run in runs:
        run.wait_for_notice("Goal blocked")
        assert run.reasons(Kind.WAKE) == [
            "the opening turn",
            "the goal is open",
            "the goal is open; 1 turn without progress",
        ]
        assert len(run.turns) == 4
        assert sum("Goal blocked" in notice for notice in run.notices()) == 1
    assert len(machine.guards()) == 1


def test_requests_only_ever_grow_at_the_end(machine):
    run = machine.open(say("Hello."), say("Soon."), call("goal_view"), BLOCK)
    run.type("Hello")
    run.until(lambda: run.turns)
    run.settle()
    run.type("/goal Make it work --turns 77")
    run.wait_for(Kind.REST)
    assert len([name for name in run.turns[0].tools if name.startswith("goal_")]) == 12
    for earlier, later in zip(run.turns, run.turns[1:], strict=False):
        assert later.body["tools"] == earlier.body["tools"]
        assert later.body["messages"][: len(earlier.body["messages"])] == earlier.body["messages"]
    assert "77 turns" not in run.turns[2].text
    assert "77 turns" in run.results[0]


def test_commands_answer_without_a_model_turn(machine):
    run = machine.open()
    expected = {command.name for command in COMMANDS} | {"goal-plan", "goal-repair"}
    run.until(lambda: {entry["name"] for entry in run.list("command")} >= expected)  # Files load last.
    for line, shown in [("/goal", "/goal set"), ("/goal-view", "no goal"), ("/goal history", "No goal has")]:
        run.type(line)
        run.wait_for_notice(shown)
    with pytest.raises(RuntimeError, match="--turns"):
        run.type("/goal Make it work --trns 5")
    assert (run.turns, run.goal) == ([], None)


def test_a_view_during_a_turn_waits_for_its_end_and_costs_nothing(machine):
    go = threading.Event()
    run = machine.open(gated(go, say("Soon."), BLOCK))
    run.type("/goal Make it work")
    run.until(lambda: run.turns)
    run.type("/goal view")
    assert not any("is active" in notice for notice in run.notices())
    go.set()
    run.wait_for(Kind.REST)
    run.wait_for_notice("is active: working")
    assert (run.reasons(Kind.WAKE), len(run.turns)) == (["the opening turn", "the goal is open"], 3)


@pytest.mark.parametrize("line", ["/goal resume", "The key is in the vault."])
def test_continuing_a_blocked_goal_takes_one_turn(machine, line):
    run = machine.open(BLOCK, say("Blocked."), BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.REST)
    run.wait_for_notice("Goal blocked")
    run.type(line)
    run.wait_for(Kind.REST, times=2)
    assert run.reasons(Kind.WAKE) == ["the opening turn", "the goal is open"][: 1 + line.startswith("/")]
    assert (len(run.turns), run.goal.turns) == (4, 0)


def test_a_message_during_a_turn_gets_no_wake_behind_it(machine):
    go = threading.Event()
    run = machine.open(gated(go, say("Soon."), BLOCK))
    run.type("/goal Make it work")
    run.until(lambda: run.turns)
    run.api("POST", "prompt", {"text": "Mind the docs", "delivery": "queue"})
    go.set()
    run.wait_for(Kind.REST)
    assert (run.reasons(Kind.WAKE), run.turns[1].last) == (["the opening turn"], "Mind the docs")
    assert run.goal.conversation.user_messages == ("Mind the docs",)


def test_esc_pauses_and_a_message_continues(machine):
    run = machine.open(HANG, BLOCK)
    run.type("/goal Make it work")
    run.until(lambda: run.turns)
    run.api("POST", "interrupt")
    run.wait_for(Kind.PAUSED, "the user pressed Esc")
    run.wait_for_notice("Your next message")
    run.type("Go on.")
    run.wait_for(Kind.BLOCKED)
    assert run.reasons(Kind.WAKE) == ["the opening turn"]


def test_a_background_shell_holds_gets_a_check_in_and_one_continuation(machine):
    machine.configure(checkInDelaySec=1)
    job = call("shell", command="until [ -e go ]; do sleep 0.1; done; echo over", background=True)
    run = machine.open(job, say("Running."), say("Still running."), BLOCK)
    run.type("/goal Make it work")
    assert run.wait_for(Kind.HOLD, "until [ -e go ]").signals.own == 1
    run.wait_for(Kind.CHECK_IN)
    machine.configure()
    run.wait_for(Kind.HOLD, times=2)
    (run.project / "go").touch()
    run.wait_for(Kind.REST)
    assert f"Still running:\n  shell {machine.store.ledger.calls(run.goal.id)[0].shell}" in run.turns[2].last
    assert (run.reasons(Kind.WAKE), len(run.turns)) == (["the opening turn"], 5)
    assert [(each.exit, each.output.strip()) for each in machine.store.ledger.calls(run.goal.id)] == [
        (0, "over")
    ]


def test_an_old_subagent_holds_the_goal_and_sees_only_the_view(machine):
    go = threading.Event()
    machine.others = gated(go, say("Found it."))
    digs = call("subagent", agent="general", description="Dig", prompt="Dig deep", background=True)
    run = machine.open(digs, say("Waiting."), BLOCK)
    machine.configure(watchdogTickMs=100)
    run.type("/goal Make it work")
    hold = run.wait_for(Kind.HOLD, "subagent")
    for _ in range(55):
        machine.session()
    looked = run.goal.loop.look_at
    run.until(lambda: run.goal.loop.look_at > looked + 0.2)
    go.set()
    run.wait_for(Kind.REST)
    assert (hold.signals.other, run.reasons(Kind.WAKE)) == (1, ["the opening turn"])
    child = next(turn for turn in machine.turns if turn.last.endswith("Dig deep"))
    assert [name for name in child.tools if name.startswith("goal_")] == ["goal_view"]
    assert run.goal.spend.tokens >= 110 * (len(run.turns) + 1)


def test_the_model_sets_a_goal_with_a_check_that_must_pass_the_policy(machine):
    run = machine.open(
        call("goal_set", objective="Tidy up", checks=["git reset --hard"]),
        call("goal_set", objective="Tidy up", checks=["test -e README.md"], turns=1),
        say("Set."),
    )
    run.type("Set yourself a goal to tidy up.")
    run.wait_for(Kind.BUDGET_LIMITED, "1 turn")
    assert "No goal was set" in run.results[0]
    assert (run.goal.rules.model_checks, run.goal.rules.checks) == (("test -e README.md",), ())


def test_the_state_outlives_a_compaction_which_is_no_boundary(machine):
    def model(turn):
        return say("## Objective\nSomething") if "<template>" in turn.last else work(turn)

    work = script(
        call("goal_add_task", title="Port the lexer"), call("goal_wait", minutes=60), say("."), BLOCK
    )
    run = machine.open(model)
    run.type("/goal Make it work")
    run.wait_for(Kind.WAIT)
    run.api("POST", "compact", {})
    run.wait_for(Kind.NOTE, "compaction")
    run.settle()
    assert (run.reasons(Kind.WAKE), run.goal.turns) == (["the opening turn"], 0)
    run.type("Go on.")
    run.wait_for(Kind.BLOCKED)
    assert "[GOAL STATE]\nObjective: Make it work\nTasks:\n  [ ] t1 Port the lexer" in run.turns[4].text
    assert run.turns[3].body["tools"] == run.turns[2].body["tools"]


def test_the_chosen_model_writes_the_summary_and_judges(machine):
    machine.configure(model="rig/scripted", judgeEnabled=True, stallLimit=1)
    machine.others = script(
        say("Our own summary."), say('{"answer": "needs_human", "text": "It needs a key"}')
    )
    run = machine.open(call("goal_wait", minutes=60), say("Waiting."))
    run.type("/goal Make it work")
    run.wait_for(Kind.WAIT)
    run.api("POST", "compact", {})
    run.wait_for(Kind.NOTE, "compaction")
    run.settle()
    run.type("Go on.")
    run.wait_for(Kind.BLOCKED, "It needs a key")
    assert "Our own summary." in run.turns[2].text


def test_the_plan_agent_holds_the_goal(machine):
    run = machine.open(BLOCK, agent="plan")
    run.type("/goal Make it work")
    run.wait_for_notice("under the plan agent")
    assert (run.turns, len(run.reasons(Kind.HOLD))) == ([], 1)
    run.api("POST", "agent", {"agent": "build"})
    run.wait_for(Kind.BLOCKED)


def test_a_cap_is_enforced_inside_a_turn_and_the_goal_stays_stopped(machine):
    job = call("shell", command="until [ -e go ]; do sleep 0.1; done", background=True)
    costly = Reply(calls=[("shell", {"command": "echo more"})], tokens=(3000, 0))
    run = machine.open(Reply(text="Hello.", tokens=(100_000, 0)), job, *[costly] * 9)
    run.type("Hello")
    run.until(lambda: run.turns)
    run.settle()
    run.type("/goal Make it work --tokens 5k")
    run.wait_for(Kind.BUDGET_LIMITED, "the cap of 5k tokens was reached (6.")
    run.wait_for(Kind.REST)
    rests = len(run.log(Kind.REST))
    (run.project / "go").touch()
    run.wait_for(Kind.REST, times=rests + 1)
    assert run.reasons(Kind.INTERRUPT)[-1] == "ended a turn, as the goal is budget_limited"
    assert (len(run.turns), run.goal.status) == (4, Status.BUDGET_LIMITED)


def test_a_cycle_is_nudged_and_interrupted(machine):
    run = machine.open(lambda turn: BLOCK if "cut short" in turn.last else call("shell", command="ls"))
    run.type("/goal Make it work")
    run.wait_for(Kind.INTERRUPT, "10 rounds of the same calls")
    run.wait_for(Kind.BLOCKED)
    assert "You have made the same calls 5 times" in run.turns[9].text
    assert run.reasons(Kind.PAUSED) == []


def test_a_deleted_session_clears_its_goal(machine):
    run = machine.open(call("goal_wait", minutes=60))
    run.type("/goal Make it work")
    run.wait_for(Kind.WAIT)
    run.api("DELETE", "")
    run.wait_for(Kind.CLEARED, "its session was deleted")


def test_a_stopped_goal_lets_through_what_the_user_started(machine):
    go = threading.Event()
    audit = "---\ndescription: Audit\nagent: general\nsubagent: true\nsubtask: true\n---\nAudit the code."
    run = machine.open(
        gated(go, say("Soon."), say("A joke."), BLOCK), files={".opencode/commands/audit.md": audit}
    )
    run.type("/goal Make it work")
    run.until(lambda: run.turns)
    run.api("POST", "prompt", {"text": "Then tell me a joke", "delivery": "queue"})
    run.type("/goal pause")
    go.set()
    run.until(lambda: "Then tell me a joke" in run.turns[-1].text)
    run.settle()
    run.type("/goal resume")
    run.wait_for_notice("Goal blocked")
    run.settle()
    run.type("/audit")
    run.until(lambda: any("Audit the code." in turn.last for turn in machine.turns))
    assert run.reasons(Kind.INTERRUPT) == []


def test_calls_with_the_same_id_all_reach_the_ledger(machine):
    calls = [replace(call("shell", command=f"echo {number}"), call_id="call_0") for number in range(3)]
    run = machine.open(*calls, BLOCK)
    run.type("/goal Make it work")
    run.wait_for(Kind.BLOCKED)
    assert [each.input for each in machine.store.ledger.calls(run.goal.id)] == ["echo 0", "echo 1", "echo 2"]
