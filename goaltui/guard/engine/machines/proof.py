"""The proof on record: the gates, verdicts and evidence of the goal's claims so far."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.engine.actions import Recheck
from goaltui.guard.engine.effects import RunChecks
from goaltui.guard.engine.events import Rechecked
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.proof import (
    CheckRun,
    Evidence,
    Examination,
    Gate,
    GateName,
    GateState,
    Proof,
    Verdict,
)
from goaltui.guard.wording import views
from goaltui.text import clip, counted

KEPT_CLAIMS = 20
KEPT_OBJECTIONS = 400
KEPT_EVIDENCE_CHARS = 4000


def set_runs(step: Step, runs: tuple[CheckRun, ...]) -> None:
    step.set(proof=replace(step.goal.proof, runs=runs))


def add_examination(step: Step, examination: Examination) -> None:
    facts = examination.facts if examination.facts.checks or examination.facts.number else None
    step.set(proof=replace(step.goal.proof, gates=(), runs=examination.runs, facts=facts))
    for gate in examination.gates:
        add_gate(step, gate)


def add_gate(step: Step, gate: Gate, *, occasion: str = "") -> None:
    others = (other for other in step.goal.proof.gates if other.name is not gate.name)
    step.set(proof=replace(step.goal.proof, gates=(*others, gate)))
    step.log(Kind.GATE, occasion + views.gate_line(gate))


def add_verdict(step: Step, verdict: Verdict) -> None:
    others = (other for other in step.goal.proof.verdicts if other.reviewer != verdict.reviewer)
    step.set(proof=replace(step.goal.proof, verdicts=(*others, verdict)))
    step.log(Kind.VERDICT, views.verdict_line(verdict))


def add_evidence(step: Step, text: str, *, accepted: bool) -> None:
    goal = step.goal
    item = Evidence(text=clip(text, KEPT_EVIDENCE_CHARS), time=step.now, phase=goal.phase, accepted=accepted)
    step.set(proof=replace(goal.proof, evidence=(*goal.proof.evidence[1 - KEPT_CLAIMS :], item)))


def excuse(step: Step, failing: Sequence[Gate], *, explained: bool) -> bool:
    """Tell whether these failures are let through. Failing tests are, if explained or refused before."""
    proof = step.goal.proof
    new = [each for gate in failing for each in gate.objections if each not in proof.warned]
    if all(gate.objections for gate in failing) and (explained or not new):
        return True
    step.set(proof=replace(proof, warned=(*proof.warned, *new)[-KEPT_OBJECTIONS:]))
    return False


def count_refusals(step: Step, failing: Sequence[Gate]) -> None:
    refusals = Counter(step.goal.proof.refusals) + Counter(gate.name for gate in failing)
    step.set(proof=replace(step.goal.proof, refusals=dict(refusals)))


def forgive_refusals(step: Step) -> None:
    step.set(proof=replace(step.goal.proof, refusals={}))


def set_answer(step: Step, answer: tuple[int, str] | None) -> None:
    step.set(proof=replace(step.goal.proof, answer=answer))


def open_phase(step: Step, *, keep_verdicts: bool) -> None:
    """Start without gates or refusals. What was claimed so far stays on record under its own phase."""
    proof = step.goal.proof
    verdicts = proof.verdicts if keep_verdicts else ()
    step.set(proof=Proof(runs=proof.runs, evidence=proof.evidence, verdicts=verdicts))


def recheck(step: Step, action: Recheck) -> None:
    if not step.goal.checks:
        raise RefusedError("This goal has no check for the guard to run. Ask the model to run its tests.")
    step.effects.append(RunChecks())
    step.reply = "The guard will run the checks."


def rechecked(step: Step, event: Rechecked) -> None:
    set_runs(step, event.runs)
    failed = [f"{run.command}: {run.problem or f'exit {run.exit}'}" for run in event.runs if not run.passed]
    if failed:
        gate = Gate(GateName.CHECKS, GateState.FAIL, "; ".join(failed))
    elif any(run.tree is None for run in event.runs):
        gate = Gate(GateName.CHECKS, GateState.STALE, "files changed during the run")
    else:
        summary = f"{counted(len(event.runs), 'check')} passed"
        gate = Gate(GateName.CHECKS, GateState.PASS, summary, tree=event.runs[-1].tree)
    if step.goal.label:  # A completed goal keeps the gates that it ended with.
        step.log(Kind.GATE, f"run again for the user, {views.gate_line(gate)}")
    else:
        add_gate(step, gate, occasion="run again for the user, ")
