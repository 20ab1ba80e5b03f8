"""Each method of the client, against both real hosts."""

import asyncio
import contextlib
import dataclasses

import pytest

from goaltui.opencode import client as client_module
from goaltui.opencode.client import Client
from goaltui.opencode.records import Option
from goaltui.opencode.service import (
    NotFoundError,
    RequestError,
    Service,
    ServiceDownError,
    WrongPasswordError,
)
from tests.rig import LATEST, Reply, Rig, call, say, script

QUESTION = {
    "header": "Colour",
    "question": "Which colour?",
    "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}],
}


async def eventually(query):
    async with asyncio.timeout(40):
        while not (value := await query()):  # noqa: ASYNC110 - the change happens in another process
            await asyncio.sleep(0.05)
    return value


@pytest.fixture(scope="module")
def rig(version):
    with Rig(
        script(), version, permissions=[{"action": "shell", "resource": "echo ask*", "effect": "ask"}]
    ) as rig:
        plugins = rig.config_file.with_name("plugins")
        plugins.mkdir()
        (plugins / "broken.js").write_text("throw new Error('broken on purpose')")
        rig.start()
        rig.load()
        yield rig


@pytest.fixture
async def client(rig):
    fields = {name: rig.service[name] for name in ("url", "pid", "version", "password")}
    async with Client(Service(**fields)) as client:
        yield client


@pytest.fixture
def session(rig):
    rig.script = script()
    return rig.session()


def heard(rig, session, text):
    """Waits until `text` has reached the model."""
    return rig.until(lambda: any(turn.session == session and text in turn.text for turn in rig.turns))


async def test_verify_tells_a_stale_pid_from_a_wrong_password(client):
    await client.verify()

    async with Client(dataclasses.replace(client.service, pid=1)) as stale:
        with pytest.raises(ServiceDownError, match=f"names pid 1, but pid {client.service.pid} answers"):
            await stale.verify()
    async with Client(dataclasses.replace(client.service, password="wrong")) as refused:
        with pytest.raises(WrongPasswordError):
            await refused.verify()
        with pytest.raises(WrongPasswordError):
            await anext(refused.events())


async def test_a_directory_with_an_awkward_name_loads(rig, client):
    directory = rig.root / "my 项目 100%20 & a+b #1?"
    directory.mkdir()

    await client.load(directory)

    assert str(directory) in [each["directory"] for each in rig.api("GET", "/api/debug/location")]


async def test_plugins_and_commands_are_listed(rig, client):
    plugins = await client.plugins(rig.project)
    [broken] = [plugin for plugin in plugins if not plugin.active]

    assert broken.path.endswith("broken.js")
    assert broken.error
    assert any(plugin.active and plugin.id.startswith("opencode.") for plugin in plugins)
    assert "init" in [command.name for command in await client.commands(rig.project)]


async def test_a_session_exists_until_it_is_deleted(rig, client):
    session = await client.create_session(rig.project, "夜 “shift”")
    assert await client.session_exists(session)
    assert rig.api("GET", f"/api/session/{session}")["data"]["title"] == "夜 “shift”"

    rig.api("DELETE", f"/api/session/{session}")

    assert not await client.session_exists(session)
    with pytest.raises(NotFoundError, match="HTTP 404"):
        await client.prompt(session, "Anyone?")


@pytest.mark.parametrize("session", ["", "..", "../info", "ses_x/../../info", "ses_x?a#b", "nonsense"])
async def test_a_malformed_id_reaches_no_other_endpoint(client, session):
    with pytest.raises(RequestError, match=r"HTTP 400: Expected a string starting with|HTTP 404: Session"):
        await client.inbox(session)


async def test_a_command_runs_and_an_unknown_one_is_named(rig, client, session):
    await client.command(session, "init", "mind the gap")
    assert heard(rig, session, "mind the gap")

    with pytest.raises(RequestError, match="no-such-command"):
        await client.command(session, "no-such-command")


async def test_a_turn_is_active_until_it_is_interrupted(rig, client, session):
    rig.script = script(Reply(text="Slow.", delay=60))
    async with contextlib.aclosing(client.events()) as events:
        assert (await anext(events)).type == "server.connected"

        await client.prompt(session, "One\u2028line.")
        heard(rig, session, "One\u2028line.")
        assert session in await client.active()
        await client.interrupt(session)

        seen = {}
        while "session.execution.interrupted" not in seen:
            if (event := await anext(events)).data.get("sessionID") == session:
                seen[event.type] = event
    assert seen["session.inbox.enqueued"].data["item"]["payload"]["text"] == "One\u2028line."
    assert seen["session.execution.interrupted"].data["reason"] == "user"
    rig.api("POST", f"/api/experimental/session/{session}/wait")
    assert session not in await client.active()


@pytest.mark.parametrize("count", [0, 4, 5])
async def test_children_come_from_all_pages(rig, client, session, monkeypatch, count):
    monkeypatch.setattr(client_module, "SESSIONS_PER_PAGE", 2)
    made = [rig.api("POST", "/api/session", {"parentID": session})["data"]["id"] for _ in range(count)]

    children = await client.children(session)

    assert sorted(child.id for child in children) == sorted(made)
    assert all((child.parent, child.directory) == (session, str(rig.project)) for child in children)


async def test_a_parked_notice_is_listed_and_deleted(rig, client, session):
    notice = {"text": "Note.", "resume": False, "metadata": {"ours": True}}
    rig.api("POST", f"/api/session/{session}/synthetic", notice)

    [item] = await client.inbox(session)
    assert (item.type, item.metadata) == ("synthetic", {"ours": True})

    await client.delete_inbox_item(session, item.id)
    assert await client.inbox(session) == []


async def test_a_shell_is_read_moved_to_the_background_and_killed(rig, client, session):
    command = "printf 0123456789; sleep 600"
    rig.script = script(call("shell", command=command))
    await client.prompt(session, "Go.")
    [shell] = await eventually(lambda: client.shells(rig.project))
    assert (shell.session, shell.command, shell.status, shell.ended) == (session, command, "running", None)

    async def printed():
        return (await client.shell_output(rig.project, shell.id)).text == "0123456789"

    await eventually(printed)
    page = await client.shell_output(rig.project, shell.id, 2, 3)
    assert (page.text, page.cursor, page.size) == ("234", 5, 10)
    assert (await client.shell_tail(rig.project, shell.id, 4)).text == "6789"
    assert (await client.shell_tail(rig.project, shell.id, 400)).text == "0123456789"

    await client.background(session)
    heard(rig, session, shell.id)

    await client.kill_shell(rig.project, shell.id)
    assert await client.shells(rig.project) == []
    with pytest.raises(NotFoundError):
        await client.shell(rig.project, shell.id)


async def test_an_ended_shell_has_its_exit_code(rig, client):
    started = rig.api("POST", "/api/shell", {"command": "exit 3"})["data"]["id"]
    rig.until(lambda: not rig.api("GET", "/api/shell")["data"])

    shell = await client.shell(rig.project, started)

    assert (shell.status, shell.exit, shell.session) == ("exited", 3, None)
    assert shell.ended >= shell.started
    assert (await client.shell_tail(rig.project, started)).text == ""


@pytest.mark.parametrize(
    ("decision", "message", "result"), [("once", None, "asked nicely"), ("reject", "Away.", "Away.")]
)
async def test_a_permission_request_is_answered(rig, client, session, decision, message, result):
    rig.script = script(call("shell", command="echo asked nicely"))
    await client.prompt(session, "Go.")
    [request] = await eventually(lambda: client.permissions(session))
    assert (request.session, request.action, request.resources) == (session, "shell", ("echo asked nicely",))

    await client.reply_permission(session, request.id, decision, message)

    assert heard(rig, session, result)


async def test_a_question_is_answered_or_declined(rig, client, session):
    rig.script = script(*[call("question", questions=[QUESTION])] * 2, say("Done."))
    await client.prompt(session, "Go.")
    [form] = await eventually(lambda: client.forms(session))
    [field] = form.fields
    assert (field.title, field.description, field.custom) == ("Colour", "Which colour?", True)
    assert field.options == (Option("Red", "Red"), Option("Blue", "Blue"))

    await client.answer_form(session, form.id, {field.key: "Ultramarine"})
    heard(rig, session, "Ultramarine")

    [form] = await eventually(lambda: client.forms(session))
    await client.decline_form(session, form.id, "Asleep & away?")
    assert heard(rig, session, "Asleep & away?")


async def test_the_builtin_goal_is_seen_where_there_is_one(rig, client, session):
    assert not await client.builtin_goal_active(session, rig.project)
    if rig.version == LATEST:
        rig.script = script(Reply(text="Slow.", delay=60))
        await client.command(session, "goal", "Make it so")
        assert await client.builtin_goal_active(session, rig.project)
        await client.command(session, "goal", "pause")
        assert not await client.builtin_goal_active(session, rig.project)
