"""Each method of the client, against both real hosts."""

import asyncio
import contextlib
import dataclasses
from pathlib import Path

import pytest

from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import (
    NotFoundError,
    Service,
    ServiceDownError,
    ServiceError,
)
from goaltui.opencode.service.records import Option
from tests.rig import Reply, Rig, call, say, script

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


def play(rig, session, *replies):
    """For this session alone, since that of an earlier test may still call the model."""
    own = script(*replies)
    rig.script = lambda turn: own(turn) if turn.session == session else say("OK.")


def heard(rig, session, text):
    """Waits until `text` has reached the model."""
    return rig.until(lambda: any(turn.session == session and text in turn.text for turn in rig.turns))


async def test_verify_tells_a_stale_pid_from_a_wrong_password(client):
    await client.verify()

    async with Client(dataclasses.replace(client.service, pid=1)) as stale:
        with pytest.raises(ServiceDownError, match=f"names pid 1, but pid {client.service.pid} answers"):
            await stale.verify()
    async with Client(dataclasses.replace(client.service, password="wrong")) as refused:
        with pytest.raises(ServiceError, match="refused the password"):
            await refused.verify()
        with pytest.raises(ServiceError, match="refused the password"):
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
    assert "init" in await client.commands(rig.project)


async def test_a_session_exists_until_it_is_deleted(rig, client):
    session = await client.create_session(rig.project, "夜 “shift”")
    assert rig.api("GET", f"/api/session/{session}")["data"]["title"] == "夜 “shift”"

    rig.api("DELETE", f"/api/session/{session}")

    with pytest.raises(NotFoundError, match="HTTP 404"):
        await client.inbox(session)


@pytest.mark.parametrize("session", ["", "..", "../info", "ses_x/../../info", "ses_x?a#b", "nonsense"])
async def test_a_malformed_id_reaches_no_other_endpoint(client, session):
    with pytest.raises(ServiceError, match=r"HTTP 400: Expected a string starting with|HTTP 404: Session"):
        await client.inbox(session)


async def test_a_turn_is_active_until_it_is_interrupted(rig, client, session):
    play(rig, session, Reply(text="Slow.", delay=60))
    async with contextlib.aclosing(client.events()) as events:
        assert (await anext(events)).type == "server.connected"

        rig.prompt(session, "One\u2028line.")
        heard(rig, session, "One\u2028line.")
        assert session in await client.active()
        rig.api("POST", f"/api/session/{session}/interrupt")

        seen = {}
        while "session.execution.interrupted" not in seen:
            if (event := await anext(events)).data.get("sessionID") == session:
                seen[event.type] = event
    assert seen["session.inbox.enqueued"].data["item"]["payload"]["text"] == "One\u2028line."
    assert seen["session.execution.interrupted"].data["reason"] == "user"
    rig.api("POST", f"/api/experimental/session/{session}/wait")
    assert session not in await client.active()


async def test_a_parked_notice_is_listed(rig, client, session):
    notice = {"text": "Note.", "resume": False, "metadata": {"ours": True}}
    rig.api("POST", f"/api/session/{session}/synthetic", notice)

    [item] = await client.inbox(session)
    assert (item.type, item.metadata) == ("synthetic", {"ours": True})


async def test_a_shell_is_listed_moved_to_the_background_and_killed(rig, client, session):
    command = "printf 0123456789; sleep 600"
    play(rig, session, call("shell", command=command))
    rig.prompt(session, "Go.")
    [shell] = await eventually(lambda: client.shells(rig.project))
    assert (shell.session, shell.command) == (session, command)
    output = Path(shell.file)  # The host lists a shell before it has made this.
    rig.until(lambda: output.exists() and output.read_text() == "0123456789")

    await client.background(session)
    heard(rig, session, shell.id)

    await client.kill_shell(rig.project, shell.id)
    assert await client.shells(rig.project) == []


@pytest.mark.parametrize(
    ("decision", "message", "result"), [("once", None, "asked nicely"), ("reject", "Away.", "Away.")]
)
async def test_a_permission_request_is_answered(rig, client, session, decision, message, result):
    play(rig, session, call("shell", command="echo asked nicely"))
    rig.prompt(session, "Go.")
    [request] = await eventually(lambda: client.permissions(session))
    assert (request.session, request.action, request.resources) == (session, "shell", ("echo asked nicely",))

    await client.reply_permission(session, request.id, decision, message)

    assert heard(rig, session, result)


async def test_a_question_is_answered_or_declined(rig, client, session):
    play(rig, session, *[call("question", questions=[QUESTION])] * 2, say("Done."))
    rig.prompt(session, "Go.")
    [form] = await eventually(lambda: client.forms(session))
    [field] = form.fields
    assert (field.title, field.description, field.custom) == ("Colour", "Which colour?", True)
    assert field.options == (Option("Red", "Red", "warm"), Option("Blue", "Blue", "cool"))

    await client.answer_form(session, form.id, {field.key: "Ultramarine"})
    heard(rig, session, "Ultramarine")

    [form] = await eventually(lambda: client.forms(session))
    await client.decline_form(session, form.id, "Asleep & away?")
    assert heard(rig, session, "Asleep & away?")
