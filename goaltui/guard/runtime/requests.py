"""Answers slash commands and the model's tool calls."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goaltui.errors import GoaltuiError
from goaltui.guard import prompts
from goaltui.guard.commands import slash, tools
from goaltui.guard.engine import actions, vetting
from goaltui.guard.engine.events import VerdictGiven
from goaltui.guard.engine.step import Outcome, RefusedError
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor
from goaltui.guard.model.request import Request
from goaltui.guard.operations.amending import action_for
from goaltui.guard.operations.checkpoint_history import snapshots_of, too_large_notice
from goaltui.guard.runtime import checks, completion
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Place, Role
from goaltui.guard.runtime.loop import Loop
from goaltui.guard.wording import views
from goaltui.text import plain

SHOW_SECONDS = 0.2  # An idle session shows a result within this; a busy one, when its turn ends.


class Requests:
    def __init__(self, context: Context, loop: Loop) -> None:
        self._context = context
        self._loop = loop

    async def command(self, place: Place, name: str, text: str) -> None:
        """Obey a slash command. A malformed one raises, which leaves it in the user's input to be mended."""
        context = self._context
        parsed = slash.parse_command(name, text, context.now(), Path(place.directory))
        try:
            reply = await self._obey(place, parsed)
        except RefusedError as error:
            reply = f"{error} {slash.objective_hint(name, text)}".strip()
        await asyncio.wait([context.spawn(context.host.show(place, reply))], timeout=SHOW_SECONDS)

    async def _obey(self, place: Place, parsed: slash.Parsed) -> str:
        context = self._context
        match parsed:
            case slash.Show(what):
                return slash.USAGE if what == "usage" else self._show(place, what)
            case slash.SetGoal(request):
                warnings = await self._warnings(place, request)
                outcome = await self._start(place, request, Actor.USER)
                return views.paragraph(outcome.reply, *await self._safeguards(outcome.goal), *warnings)
            case slash.QueueGoal(request):
                warnings = await self._warnings(place, request)
                request = await self._with_search_path(place, request)
                outcome = context.control.enqueue(request, place.directory, origin=place.root)
                context.follow_store()
                return views.paragraph(outcome.reply, *warnings)
            case Amendment():
                return await self._amend(place, parsed)
            case _:
                return (await self._act(place, parsed)).reply

    async def _amend(self, place: Place, amendment: Amendment) -> str:
        context, goal = self._context, self._goal(place)
        action = await asyncio.to_thread(action_for, amendment, goal, snapshots_of(context.store, goal))
        catalog = await context.host.catalog(goal.directory, goal.session)
        with context.store.transaction():  # Terms that the host can't serve change nothing.
            outcome = context.control.apply(goal.id, action)
            warnings = vetting.vet(outcome.goal, catalog, context.options(goal))
        context.follow_store()
        return views.paragraph(outcome.reply, *(f"Warning: {warning}" for warning in warnings))

    async def _warnings(self, place: Place, request: Request) -> list[str]:
        catalog = await self._context.host.catalog(place.directory, place.session)
        return self._context.control.vet(request, place.directory, catalog)

    async def _safeguards(self, goal: Goal) -> list[str]:
        """Say what contains a new goal, and what no checkpoint covers.

        The lock holds back the first wake. A reply that came after it would cost a model call.
        """
        context = self._context
        async with context.lock_for(goal.id):
            containment = await context.containment(goal)
            limit = context.options(goal).safety_copy_bytes
            too_large = await asyncio.to_thread(too_large_notice, snapshots_of(context.store, goal), limit)
        return [f"Shells: {containment}" if containment.known else "", too_large]

    async def tool(self, place: Place, name: str, given: object) -> str:
        """Answer a call of one of our tools. A refusal is an answer like any other."""
        tool = tools.TOOLS[name]
        if place.role not in tool.roles:
            return f"{name} is not for this session, and had no effect."
        try:
            return await self._use(place, name, tool.read(given))
        except ValidationError as error:
            faults = "; ".join(f"`{each['loc'][0]}`: {each['msg']}" for each in error.errors() if each["loc"])
            return f"Nothing was changed, as the arguments are wrong. {faults}. Call {name} again."
        except GoaltuiError as error:
            return str(error)

    async def _use(self, place: Place, name: str, given: dict[str, Any]) -> str:
        if action := tools.TOOLS[name].action:
            texts = {key: plain(value) for key, value in given.items() if type(value) is str}
            outcome = await self._act(place, action(**given | texts, actor=Actor.MODEL))
            if action is actions.Complete and (claim := outcome.goal.open_claim):
                return await completion.answer(self._context, outcome.goal.id, claim.number)
            return outcome.reply
        match name:
            case "goal_set":
                caps = Caps(turns=given["turns"], tokens=given["tokens"])
                request = Request(
                    objective=given["objective"],
                    caps=caps,
                    unbounded=given["unbounded"],
                    checks=tuple(given["checks"]),
                )
                return await self._set_by_model(place, request)
            case "goal_verdict":
                findings = tuple(map(plain, given["findings"]))
                event = VerdictGiven(
                    place.session, given["verdict"] == "pass", plain(given["reason"]), findings
                )
                return self._context.apply(self._goal(place).id, event).reply
        return self._show(place, "history" if name == "goal_history" else "view")

    def _goal(self, place: Place) -> Goal:
        if goal := self._context.goal_at(place):
            return goal
        raise RefusedError("This session has no goal. The user can start one with /goal set <objective>.")

    def _show(self, place: Place, what: str) -> str:
        context = self._context
        if what == "history":
            return views.ended_goals(context.store.goals.of_session(place.root), context.now())
        return views.view(self._goal(place), context.now())

    async def _act(self, place: Place, action: actions.Action) -> Outcome:
        context, goal = self._context, self._goal(place)
        if isinstance(action, actions.Resume | actions.Retry):
            await self._refuse_beside_rival(place)
        if action.actor is Actor.USER:  # The user's word waits for nothing.
            outcome = context.apply(goal.id, action)
        else:
            async with context.lock_for(goal.id):
                outcome = context.apply(goal.id, action)
                await self._loop.prepare(goal.id)
        if outcome.goal.active and not goal.active:
            context.own(goal, recovered=False)
        return outcome

    async def _start(self, place: Place, request: Request, actor: Actor) -> Outcome:
        context = self._context
        if place.role is not Role.MAIN:
            raise RefusedError("This is a subagent's session. Set the goal in the main one.")
        await self._refuse_beside_rival(place)
        request = await self._with_search_path(place, request)
        if earlier := context.goal_at(place):
            await self._loop.before_letting_go(earlier.id)
        with context.store.transaction():
            outcome = context.control.start(request, place.directory, place.session, actor)
            context.own(outcome.goal)
        context.follow_store()
        return outcome

    async def _with_search_path(self, place: Place, request: Request) -> Request:
        """Add the session's PATH, by which the project's test command is found. The service's may differ."""
        shell = await self._context.host.model_shell(place.directory, place.session)
        return replace(request, search_path=shell.environment.get("PATH", ""))

    async def _refuse_beside_rival(self, place: Place) -> None:
        if await self._context.host.has_rival_goal(place.root, place.directory):
            raise RefusedError(f"{views.RIVAL_GOAL}.")

    async def _set_by_model(self, place: Place, request: Request) -> str:
        context, earlier = self._context, self._context.goal_at(place)
        if not earlier:
            await context.host.require_permission(place, tools.CONTROL_PERMISSION, ["*"])
        for check in request.checks:
            try:
                await checks.vet(context, place, check, earlier.rules.protect if earlier else ())
            except RefusedError as error:
                raise RefusedError(f"No goal was set, because of the check `{check}`. {error}") from error
        outcome = await self._start(place, request, Actor.MODEL)
        async with context.lock_for(outcome.goal.id):
            goal = await self._loop.prepare(outcome.goal.id)
        if not (worktree := goal.worktree):
            return outcome.reply
        if not goal.active:
            return f"The goal was set, and is {goal.status}: {goal.reason} Tell the user, and end your turn."
        return views.paragraph(outcome.reply, prompts.worktree(worktree.folder, worktree.branch))
