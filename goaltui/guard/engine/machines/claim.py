"""The claim: its one road from the word "done" to a label, whoever makes it.

    Checking -> Reviewing -> Confirming -> Accepted

Each stage asks for its slow work with an effect, moves on at the event that reports it, and has a deadline.
`Reviewing` is left out when no reviewer has to be heard. A refusal at any stage ends the claim.
"""

from dataclasses import replace

from goaltui.guard.engine import events, inputs
from goaltui.guard.engine.actions import Complete
from goaltui.guard.engine.effects import AskReviewer, ConfirmFiles, Interrupt, RunGates
from goaltui.guard.engine.labels import label
from goaltui.guard.engine.machines import budget, conversation, files, loop, proof, provider, status
from goaltui.guard.engine.machines.stop import CLOSING_STEPS
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import Actor, CheckpointKind, Kind
from goaltui.guard.model.moves import Move
from goaltui.guard.model.proof import (
    Accepted,
    Checking,
    Confirming,
    Examination,
    Gate,
    GateName,
    GateState,
    Hearing,
    Label,
    OpenClaim,
    Reviewing,
    Verdict,
)
from goaltui.guard.wording import views
from goaltui.text import counted, duration, one_line

MOST_REFUSALS = 5
MOST_FINDINGS = 30
FINDING_CHARS = 1000
REVIEW_TRIES = 2
RUNS_OF_A_CHECK = 8  # No claim runs a check more often.


def complete(step: Step, action: Complete) -> None:
    evidence = inputs.optional(action.evidence, "evidence", inputs.LONG_TEXT)
    if step.actor is Actor.MODEL:
        status.require_active(step)
        begin(step, evidence, inputs.optional(action.exceptions, "exceptions", inputs.LONG_TEXT))
        return
    status.require(step, Move.COMPLETE)
    if action.force:
        _accept(step, evidence, Accepted(None, Label.UNVERIFIED, "the user forced it, without the gates"), 0)
        step.reply = "Goal completed, unverified."
    else:
        begin(step, inputs.required(evidence, "evidence", inputs.LONG_TEXT))
        step.reply = "Running the gates. The result will follow."


def begin(step: Step, evidence: str, exceptions: str = "") -> None:
    drop(step)
    number = step.next_serial()
    step.set(
        claim=Checking(number=number, evidence=evidence, exceptions=exceptions, by=step.actor, since=step.now)
    )
    step.log(Kind.CLAIM, one_line(evidence, 500))
    if exceptions:
        step.log(Kind.NOTE, f"exceptions: {one_line(exceptions, 500)}")
    step.effects.append(RunGates(number))


def examined(step: Step, event: events.Examined) -> None:
    claim, examination = step.goal.claim_at(Checking, event.claim), event.examination
    if not claim:
        return
    proof.add_examination(step, examination)
    failing = [gate for gate in examination.gates if gate.refuses]
    if not proof.excuse(step, failing, explained=bool(claim.exceptions)):
        _refuse(step, claim, failing)
    elif claim.by is not Actor.USER and (reviewers := _unconvinced(step.goal, examination)):
        hearings = tuple(map(Hearing, reviewers))
        step.set(claim=Reviewing(**claim.carried_on(step.now), examination=examination, hearings=hearings))
        step.effects += [AskReviewer(claim.number, reviewer) for reviewer in reviewers]
    else:
        _confirm(step, claim, examination)


def _unconvinced(goal: Goal, examination: Examination) -> list[str]:
    """The reviewers who have not passed the examined files."""
    content = {each.reviewer for each in goal.proof.verdicts if each.passed and each.tree == examination.tree}
    return [reviewer for reviewer in goal.rules.reviewers if reviewer not in content]


def reviewer_joined(step: Step, event: events.ReviewerJoined) -> None:
    budget.join(step, event.session)
    claim = step.goal.claim_at(Reviewing, event.claim)
    if claim and (hearing := claim.hearing(event.reviewer)):
        _update(step, claim, replace(hearing, session=event.session))


def verdict_given(step: Step, event: events.VerdictGiven) -> None:
    claim = step.goal.claim
    step.reply = "No verdict is wanted from this session, so this has no effect. End your turn."
    if not isinstance(claim, Reviewing):
        return
    for hearing in claim.hearings:
        if hearing.session == event.session and not hearing.answered:
            verdict = Verdict(
                reviewer=hearing.reviewer,
                passed=event.passed,
                reason=one_line(event.reason, FINDING_CHARS),
                findings=tuple(one_line(each, FINDING_CHARS) for each in event.findings[:MOST_FINDINGS]),
                tree=claim.examination.tree,
                time=step.now,
            )
            proof.add_verdict(step, verdict)
            provider.recovered(step)
            _update(step, claim, replace(hearing, answered=True))
            step.reply = "Verdict recorded. End your turn."


def reviewer_stopped(step: Step, event: events.ReviewerStopped) -> None:
    claim, fault = step.goal.claim_at(Reviewing, event.claim), event.fault
    if not (claim and (hearing := claim.hearing(event.reviewer))):
        return
    if hearing.answered:
        _close_hearing(step, claim, hearing)
    elif fault and fault.may_pass:
        provider.failed(step, fault)
        step.log(Kind.BACK_OFF, f"a reviewer's provider failed ({views.cause_of(fault)})")
        _update(step, claim, replace(hearing, paused=True))
        _resume_hearings(step)
    elif hearing.silent_turns + 1 < REVIEW_TRIES:
        _update(step, claim, replace(hearing, silent_turns=hearing.silent_turns + 1))
        step.effects.append(AskReviewer(claim.number, hearing.reviewer, again=True))
    else:
        cause = one_line(fault.message) if fault else "it ended its turn without calling goal_verdict"
        _give_up(step, claim, f"{hearing.reviewer} gave no verdict: {cause}")


def _update(step: Step, claim: Reviewing, hearing: Hearing) -> None:
    hearings = tuple(hearing if each.reviewer == hearing.reviewer else each for each in claim.hearings)
    step.set(claim=replace(claim, hearings=hearings))


def _resume_hearings(step: Step) -> None:
    """Ask the reviewers whose provider failed again, once the back-off is over."""
    claim = step.goal.claim
    if isinstance(claim, Reviewing) and claim.paused and (step.goal.retry_at or 0) <= step.now:
        step.effects += [
            AskReviewer(claim.number, each.reviewer, again=True) for each in claim.hearings if each.paused
        ]
        hearings = tuple(replace(each, paused=False) for each in claim.hearings)
        step.set(claim=replace(claim, hearings=hearings, since=step.now))


def _close_hearing(step: Step, claim: Reviewing, hearing: Hearing) -> None:
    claim = replace(claim, hearings=tuple(each for each in claim.hearings if each is not hearing))
    step.set(claim=claim)
    if claim.hearings:
        return
    if unconvinced := _unconvinced(step.goal, claim.examination):
        findings = views.section("Deal with these findings", step.goal.proof.findings)
        summary = f"not passed by {', '.join(unconvinced)}"
        _fail_gate(step, claim, Gate(GateName.REVIEW, GateState.FAIL, summary, findings))
    else:
        _confirm(step, claim, claim.examination)


def _confirm(step: Step, claim: OpenClaim, examination: Examination) -> None:
    step.set(claim=Confirming(**claim.carried_on(step.now), examination=examination))
    step.effects.append(ConfirmFiles(claim.number))


def files_confirmed(step: Step, event: events.FilesConfirmed) -> None:
    """Accept the claim if the files are still the examined ones. No other road leads to a label."""
    claim, reviewers = step.goal.claim_at(Confirming, event.claim), len(step.goal.rules.reviewers)
    if not claim:
        return
    files.seen(step, events.FilesSeen(event.tree, "claim of completion", CheckpointKind.CLAIM))
    if claim.by is Actor.USER:
        review = Gate(GateName.REVIEW, GateState.PASS, "the user stood in for the reviewers")
    elif reviewers:
        review = Gate(GateName.REVIEW, GateState.PASS, f"{reviewers} of {reviewers} passed", tree=event.tree)
    else:
        review = Gate(GateName.REVIEW, GateState.NONE, "no reviewers")
    if event.tree != claim.examination.tree:
        name, stage = (GateName.REVIEW, "review") if review.tree else (GateName.CHECKS, "gates")
        summary = f"files changed during the {stage}"
        _fail_gate(step, claim, Gate(name, GateState.STALE, summary, "Claim again."))
        return
    proof.add_gate(step, review)
    accepted = Accepted(event.tree, *label(claim.examination, review))
    attended = step.goal.conversation.user_spoke  # Then the user may have asked for more than the goal.
    closing_steps = None if attended else CLOSING_STEPS
    _accept(step, claim.evidence, accepted, closing_steps if claim.by is Actor.MODEL else 0)
    conversation.set_user_spoke(step, spoke=attended)
    advice = "Sum up for the user, and change nothing more."
    _answer(step, claim, f"Goal completed, {accepted.label}: {accepted.reason}. {advice}")


def _accept(step: Step, evidence: str, accepted: Accepted, closing_steps: int | None) -> None:
    drop(step)
    proof.add_evidence(step, evidence, accepted=True)
    step.set(claim=accepted)
    status.deactivate(step, Move.COMPLETE, accepted.reason, closing_steps=closing_steps)


def _fail_gate(step: Step, claim: OpenClaim, gate: Gate) -> None:
    proof.add_gate(step, gate)
    _refuse(step, claim, [gate])


def _refuse(step: Step, claim: OpenClaim, failing: list[Gate]) -> None:
    drop(step)
    proof.add_evidence(step, claim.evidence, accepted=False)
    step.log(Kind.REFUSED, "; ".join(map(views.gate_line, failing)))
    answer = views.paragraph("The claim was refused.", *map(_explained, failing))
    if claim.by is Actor.USER:
        step.notice(f"{answer}\n/goal complete --force completes it unverified.")
        return
    proof.count_refusals(step, failing)
    refusals = step.goal.proof.refusals
    if spent := next((gate for gate in failing if refusals[gate.name] >= MOST_REFUSALS), None):
        reason = f"the {spent.name} gate refused {counted(MOST_REFUSALS, 'claim')}: {spent.summary}"
        status.deactivate(step, Move.BLOCK, reason, closing_steps=CLOSING_STEPS)
        answer += "\nThat was the fifth refusal, so the goal is blocked until the user writes. End your turn."
    _answer(step, claim, answer)


def _explained(gate: Gate) -> str:
    way_out = "Only if this is right for the goal, claim again with `exceptions`, and forgo “verified”."
    return views.paragraph(f"- {views.gate_line(gate)}", gate.detail, way_out if gate.objections else "")


def failed(step: Step, event: events.ClaimFailed) -> None:
    if (claim := step.goal.open_claim) and claim.number == event.claim:
        _give_up(step, claim, event.cause)


def _give_up(step: Step, claim: OpenClaim, cause: str) -> None:
    """End a claim that can't be decided. That is no fault of the model's, so the user must look at it."""
    gate = Gate(GateName.REVIEW if isinstance(claim, Reviewing) else GateName.CHECKS, GateState.FAIL, cause)
    if claim.by is Actor.USER:
        _fail_gate(step, claim, gate)
        return
    drop(step)
    proof.add_gate(step, gate)
    proof.add_evidence(step, claim.evidence, accepted=False)
    status.deactivate(step, Move.BLOCK, cause, closing_steps=CLOSING_STEPS)
    _answer(step, claim, f"The goal is blocked until the user looks at it: {cause}. End your turn.")


def _answer(step: Step, claim: OpenClaim, text: str) -> None:
    if claim.by is Actor.MODEL:
        proof.set_answer(step, (claim.number, text))


def drop(step: Step) -> None:
    """End the open claim, if there is one, with the turns of its reviewers."""
    if not (claim := step.goal.open_claim):
        return
    if isinstance(claim, Reviewing) and claim.sessions:
        step.effects.append(Interrupt(claim.sessions))
    step.set(claim=None)
    if step.goal.active:
        loop.decide_soon(step)


def withdraw(step: Step, why: str) -> None:
    """End the open claim, if there is one, because the terms that it was made on have changed."""
    if claim := step.goal.open_claim:
        drop(step)
        step.log(Kind.NOTE, "the open claim has lapsed")
        _answer(step, claim, why)


def turn_over(step: Step) -> None:
    """Drop the model's own claim, since the tool call that waited for it is gone."""
    proof.set_answer(step, None)
    if (claim := step.goal.open_claim) and claim.by is Actor.MODEL:
        drop(step)


def deadline(step: Step) -> float | None:
    goal, claim = step.goal, step.goal.open_claim
    if not claim:
        return None
    if isinstance(claim, Reviewing) and claim.paused:
        return goal.retry_at or step.now
    commands = max(1, len(goal.checks) + 2 * bool(goal.rules.measure)) if isinstance(claim, Checking) else 0
    return goal.after_awake(claim.since, step.options.longest_runs(RUNS_OF_A_CHECK * commands))


def tick(step: Step) -> None:
    _resume_hearings(step)
    if (claim := step.goal.open_claim) and (due := deadline(step)) and step.now >= due:
        _give_up(step, claim, f"{views.claim_stage(claim)} didn't end in {duration(step.now - claim.since)}")


def set_back(step: Step, seconds: float) -> None:
    if claim := step.goal.open_claim:
        step.set(claim=replace(claim, since=claim.since - seconds))


def follow(step: Step) -> None:
    """Bring the claim into line with the rest of the goal, at the end of every step."""
    before, goal = step.before, step.goal
    if goal.replaced or (goal.status is not before.status and not goal.active):
        drop(step)
    if not isinstance(goal.claim, Accepted):
        return
    if goal.active:
        step.set(claim=None)
    elif before.label and goal.label is not before.label:
        changed = "files changed in the same turn, after the gates had passed"
        lost = changed if goal.files.final else "the files could not be read at the end of its last turn"
        status.relabel(step, goal.claim.reason if goal.label is goal.claim.label else lost)
