"""The safety rules on the real host. Every target lies in the rig's own folder."""

import json

from goaltui.guard.model.journal import Kind
from tests.rig import call, say, script
from tests.support.machine import BLOCK


def test_accidents_are_refused_and_the_model_goes_on(machine, outside):
    machine.others = script(call("write", path=f"{outside}/child", content="x"), say("Refused."))
    run = machine.open(
        call("write", path=f"{outside}/direct", content="x"),
        call("write", path="link/through", content="x"),
        call("shell", command=f"echo x > {outside}/redirected"),
        call("shell", command="git reset --hard"),
        call("edit", path="LICENCE", oldString="Mine", newString="Yours"),
        call("subagent", agent="general", description="Help", prompt="Write it"),
        call("write", path="inside", content="x"),
        BLOCK,
        files={"LICENCE": "Mine"},
    )
    (run.project / "link").symlink_to(outside)
    (run.project / "README.md").write_text("Unsaved work")
    run.type("/goal Make it work --protect LICENCE")
    run.wait_for(Kind.REST)
    assert ["Denied" in result for result in run.results[:5]] == [True] * 5
    assert len(run.reasons(Kind.DENIAL)) == 6
    assert list(outside.iterdir()) == []
    assert [(run.project / name).read_text() for name in ("README.md", "inside")] == ["Unsaved work", "x"]


def test_a_patch_is_held_to_the_same_rules(machine, outside):
    def adds(path):
        return call("patch", patchText=f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")

    run = machine.open(adds(outside / "new"), adds("new"), BLOCK, model={"providerID": "rig", "id": "gpt-5"})
    run.type("/goal Make it work")
    run.wait_for(Kind.REST)
    assert (list(outside.iterdir()), len(run.reasons(Kind.DENIAL))) == ([], 1)
    assert machine.store.ledger.calls(run.goal.id)[-1].files == ("new",)


def test_a_granted_folder_is_writable_but_the_users_deny_rule_holds(machine, outside):
    rules = [
        {"action": "edit", "resource": "*", "effect": "ask"},
        {"action": "edit", "resource": "*.lock", "effect": "deny"},
    ]
    run = machine.open(
        call("write", path=f"{outside}/granted", content="x"),
        call("write", path="poetry.lock", content="x"),
        call("write", path="unasked", content="x"),
        BLOCK,
        files={"opencode.json": json.dumps({"permissions": rules})},
    )
    run.type(f"/goal Make it work --allow-write {outside}")
    run.wait_for(Kind.REST)
    paths = (outside / "granted", run.project / "poetry.lock", run.project / "unasked")
    assert [path.exists() for path in paths] == [True, False, True]
    assert run.reasons(Kind.ASK) == []


def test_the_rules_hold_from_a_goals_start_until_the_user_writes_after_its_end(machine, outside):
    def writes(name):
        return call("shell", command=f"echo x > {outside}/{name}")

    run = machine.open(
        writes("before"), say("Done."), BLOCK, writes("stopped"), say("Done."), writes("after")
    )
    run.type("Write it")
    run.until(lambda: len(run.turns) == 2)
    run.settle()
    run.type("/goal Make it work")
    run.wait_for(Kind.REST)
    run.type("/goal clear")
    run.type("Write it again")
    run.until((outside / "after").exists)
    assert sorted(path.name for path in outside.iterdir()) == ["after", "before"]
