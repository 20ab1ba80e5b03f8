"""A claim of completion, from the word to the label."""

from dataclasses import replace

from goaltui.guard.engine import inputs, provider
from goaltui.guard.engine.actions import Complete, Recheck
from goaltui.guard.engine.effects import Interrupt, RunChecks, RunGates
from goaltui.guard.engine.events import Examined, Rechecked, ReviewDelayed, ReviewEnded, VerdictGiven
from goaltui.guard.engine.labels import label
from goaltui.guard.engine.states import Move, RefusedError, status_after
from goaltui.guard.engine.steering import CLOSING_STEPS, require_active
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.model.proof import Claim, Evidence, Gate, GateName, GateState, Label, Verdict
from goaltui.guard.wording import views
from goaltui.text import clip, counted, one_line

MOST_REFUSALS = 5
MOST_FINDINGS = 30
FINDING_CHARS = 1000
KEPT_CLAIMS = 20
KEPT_EVIDENCE_CHARS = 4000
DROPPED = "The claim was dropped, because the goal changed while it was being examined. Call goal_view."


def complete(step: Step, action: Complete) -> None:
    goal = step.goal
    evidence = inputs.optional(action.evidence, "evidence", inputs.LONG_TEXT)
    if step.actor is Actor.MODEL:
        require_active(step)
        open_claim(step, evidence, in_background=False)
        return
    status_after(goal, Move.COMPLETE)
    if action.force:
        _record(step, evidence, accepted=True)
        goal.label = Label.UNVERIFIED
        step.stop(Move.COMPLETE, "the user forced it, without the gates")
        step.reply = "Goal completed, unverified."
    else:
        open_claim(step, inputs.required(evidence, "evidence", inputs.LONG_TEXT), in_background=True)
        step.reply = "Running the gates. The result will follow."


def open_claim(step: Step, evidence: str, *, in_background: bool) -> None:
    number, by_user = step.next_serial(), step.actor is Actor.USER
    step.goal.claim = Claim(number=number, evidence=evidence, by_user=by_user, in_background=in_background)
    if step.goal.reviewing:  # Left over from a claim that was cut short.
        step.effects.append(Interrupt(tuple(step.goal.reviewing)))
        step.goal.reviewing = {}
    step.log(Kind.CLAIM, one_line(evidence, 500))
    if in_background:
        step.effects.append(RunGates(number))


def _current(step: Step, number: int) -> Claim | None:
    """A result that comes after a pause, a clear or a newer claim is dropped."""
    claim = step.goal.claim
    if claim and claim.number == number:
        return claim
    step.reply = DROPPED
    return None


def examined(step: Step, event: Examined) -> None:
    goal, examination = step.goal, event.examination
    if not (claim := _current(step, event.claim)):
        return
    goal.gates, goal.runs = examination.gates, examination.runs
    for gate in examination.gates:
        step.log(Kind.GATE, views.gate_line(gate))
    failing = [gate for gate in examination.gates if gate.refuses]
    if any(not gate.excusable or views.gate_line(gate) not in goal.warned for gate in failing):
        _refuse(step, claim, failing)
        excusable = (views.gate_line(gate) for gate in failing if gate.excusable)
        goal.warned = (*goal.warned[-KEPT_CLAIMS:], *excusable)
        return
    goal.claim = claim = replace(claim, examination=examination)
    if claim.by_user:
        _accept(step, claim, Gate(GateName.REVIEW, GateState.PASS, "the user stood in for the reviewers"))
    elif not goal.rules.reviewers:
        _accept(step, claim, Gate(GateName.REVIEW, GateState.NONE, "no reviewers"))


def reviewers_to_hear(goal: Goal) -> list[str]:
    """Those who haven't passed the files that the open claim is about."""
    if not goal.claim or not goal.claim.examination:
        return []
    tree = goal.claim.examination.tree
    content = {verdict.reviewer for verdict in goal.verdicts if verdict.passed and verdict.tree == tree}
    return [reviewer for reviewer in goal.rules.reviewers if reviewer not in content]


def verdict_given(step: Step, event: VerdictGiven) -> None:
    goal, claim = step.goal, step.goal.claim
    reviewer = goal.reviewing.get(event.session)
    if not reviewer or not claim or not claim.examination:
        step.reply = "No verdict is wanted from this session, so this has no effect. End your turn."
        return
    verdict = Verdict(
        reviewer=reviewer,
        passed=event.passed,
        reason=one_line(event.reason, FINDING_CHARS),
        findings=tuple(one_line(finding, FINDING_CHARS) for finding in event.findings[:MOST_FINDINGS]),
        tree=claim.examination.tree,
        time=step.now,
    )
    provider.recovered(step)
    goal.reviewing = {session: name for session, name in goal.reviewing.items() if session != event.session}
    goal.verdicts = (*(other for other in goal.verdicts if other.reviewer != reviewer), verdict)
    step.log(Kind.VERDICT, f"{reviewer}: {'pass' if verdict.passed else 'fail'}, {verdict.reason}")
    step.reply = "Verdict recorded. End your turn."


def review_delayed(step: Step, event: ReviewDelayed) -> None:
    if _current(step, event.claim):
        provider.failed(step, event.fault)
        step.log(Kind.BACK_OFF, f"a reviewer's provider failed ({provider.describe(event.fault)})")


def review_ended(step: Step, event: ReviewEnded) -> None:
    goal = step.goal
    if not (claim := _current(step, event.claim)) or not claim.examination:
        return
    goal.reviewing, tree = {}, claim.examination.tree
    if event.problem:
        goal.gates += (Gate(GateName.REVIEW, GateState.FAIL, event.problem),)
        _record(step, claim.evidence, accepted=False)
        step.stop(Move.BLOCK, event.problem, closing_steps=CLOSING_STEPS)
        step.reply = f"The goal is blocked until the user looks at it: {event.problem}. End your turn."
    elif unconvinced := reviewers_to_hear(goal):
        summary = f"not passed by {', '.join(unconvinced)}"
        _refuse_review(
            step, claim, GateState.FAIL, summary, views.section("Deal with these findings", goal.findings)
        )
    elif event.tree is None or event.tree != tree:
        _refuse_review(
            step, claim, GateState.STALE, "files changed during the review", "Run the tests again."
        )
    else:
        total = len(goal.rules.reviewers)
        _accept(step, claim, Gate(GateName.REVIEW, GateState.PASS, f"{total} of {total} passed", tree=tree))


def _refuse_review(step: Step, claim: Claim, state: GateState, summary: str, detail: str) -> None:
    gate = Gate(GateName.REVIEW, state, summary, detail)
    step.goal.gates += (gate,)
    step.log(Kind.GATE, views.gate_line(gate))
    _refuse(step, claim, [gate])


def _accept(step: Step, claim: Claim, review: Gate) -> None:
    goal = step.goal
    assert claim.examination
    goal.gates += (review,)
    step.log(Kind.GATE, views.gate_line(review))
    _record(step, claim.evidence, accepted=True)
    goal.label, reason = label(claim.examination, review)
    attended = goal.user_spoke  # Then the user may have asked for more than the goal.
    closing_steps = None if attended else CLOSING_STEPS
    step.stop(Move.COMPLETE, reason, closing_steps=0 if claim.in_background else closing_steps)
    goal.user_spoke = attended
    step.reply = f"Goal completed, {goal.label}: {reason}. Sum up for the user, and change nothing more."


def _refuse(step: Step, claim: Claim, failing: list[Gate]) -> None:
    goal = step.goal
    goal.claim = None
    _record(step, claim.evidence, accepted=False)
    step.log(Kind.REFUSED, "; ".join(map(views.gate_line, failing)))
    step.reply = views.paragraph("The claim was refused.", *map(_explained, failing))
    if claim.by_user:
        step.notice(f"{step.reply}\n/goal complete --force completes it unverified.")
    else:
        goal.refusals = {
            **goal.refusals,
            **{gate.name: goal.refusals.get(gate.name, 0) + 1 for gate in failing},
        }
        if spent := next((gate for gate in failing if goal.refusals[gate.name] >= MOST_REFUSALS), None):
            reason = f"the {spent.name} gate refused {counted(MOST_REFUSALS, 'claim')}: {spent.summary}"
            step.stop(Move.BLOCK, reason, closing_steps=CLOSING_STEPS)
            step.reply += (
                "\nThat was the fifth refusal, so the goal is blocked until the user writes. End your turn."
            )
    if goal.active and not goal.turn:
        step.decide_soon()


def _explained(gate: Gate) -> str:
    way_out = "If this is right or can't be helped, claim again and say why. The goal then can't be verified."
    return views.paragraph(f"- {views.gate_line(gate)}", gate.detail, way_out if gate.excusable else "")


def _record(step: Step, text: str, *, accepted: bool) -> None:
    goal = step.goal
    evidence = Evidence(
        text=clip(text, KEPT_EVIDENCE_CHARS), time=step.now, phase=goal.phase, accepted=accepted
    )
    goal.evidence = (*goal.evidence[1 - KEPT_CLAIMS :], evidence)


def recheck(step: Step, action: Recheck) -> None:
    rules = step.goal.rules
    if not rules.checks + rules.model_checks:
        raise RefusedError("This goal has no --check for the guard to run. Ask the model to run its tests.")
    step.effects.append(RunChecks())
    step.reply = "The guard will run the checks."


def rechecked(step: Step, event: Rechecked) -> None:
    goal = step.goal
    goal.runs = event.runs
    failed = [f"{run.command}: {run.problem or f'exit {run.exit}'}" for run in event.runs if not run.passed]
    if failed:
        gate = Gate(GateName.CHECKS, GateState.FAIL, "; ".join(failed))
    elif any(run.tree is None for run in event.runs):
        gate = Gate(GateName.CHECKS, GateState.STALE, "files changed during the run")
    else:
        summary = f"{counted(len(event.runs), 'check')} passed"
        gate = Gate(GateName.CHECKS, GateState.PASS, summary, tree=event.runs[-1].tree)
    step.log(Kind.GATE, f"run again for the user, {views.gate_line(gate)}")
    if not goal.label:  # A completed goal keeps the gates that it ended with.
        goal.gates = (*(other for other in goal.gates if other.name is not GateName.CHECKS), gate)
