"""Takes readings of a goal's number, and holds a claim to them."""

import math
import re
import statistics
from dataclasses import replace

from goaltui.errors import GoaltuiError
from goaltui.guard.execution.processes import Execution
from goaltui.guard.model.proof import Examination, GateName, GateState
from goaltui.guard.model.results import Measure, Reading, Score
from goaltui.guard.wording import scores
from goaltui.text import one_line, plain, without_escapes

RUNS, FEWEST_RUNS = 5, 3
LONG_SECONDS = 120  # Once the runs have taken this long, the fewest will do.
# Digits inside a word or a version, such as "p95" or "1.2.3", are no number. A unit may follow one.
_NUMBER = re.compile(
    r"(?<![\w.,])[-+−]?(?:\d{1,3}(?>(?:[,_]\d{3})+)|\d++|(?=\.\d))(?>(?:\.\d++)?)(?>(?:[eE][-+]?\d++)?)(?![.,]\d)"
)


class NoNumberError(GoaltuiError):
    """The measure's command failed, or printed no number."""


def last_number(output: str) -> float | None:
    found = _NUMBER.findall(without_escapes(output))
    value = float(found[-1].replace(",", "").replace("−", "-")) if found else math.nan
    return value if math.isfinite(value) else None


async def read(measure: Measure, execution: Execution, best: Reading | None = None) -> Reading:
    """Run the command a few times. Once is enough if that is clearly worse than `best`."""
    values: list[float] = []
    seconds = 0.0
    while True:
        finished = await execution.run(measure.command)
        ending = one_line(plain(finished.output)[-200:])
        if finished.exit != 0:
            raise NoNumberError(
                f"the command {finished.problem or f'exited {finished.exit}'}: {ending}".rstrip(": ")
            )
        if (value := last_number(finished.output)) is None:
            raise NoNumberError(f"the command printed no number: {ending}".rstrip(": "))
        values.append(value)
        seconds += finished.seconds
        is_hopeless = best and len(values) == 1 and measure.gain(best.value, value) < -best.noise
        is_settled = len(values) >= FEWEST_RUNS and (len(set(values)) == 1 or seconds > LONG_SECONDS)
        if len(values) > RUNS:
            del values[0]  # The first run may have filled caches.
        elif not (is_hopeless or is_settled):
            continue
        return Reading(statistics.median(values), max(values) - min(values))


async def confirm(
    examination: Examination, measure: Measure, score: Score, execution: Execution
) -> Examination:
    """Measure the claimed files once more. The target, or without one a gain that holds, is a witness."""
    facts = examination.facts
    try:
        final = await read(measure, execution)
    except NoNumberError as error:
        shortfall = str(error)
    else:
        facts = replace(facts, number=(score.start.value, final.value))
        has_gained = measure.improves(score.start, final)
        if measure.reaches_target(final.value) if measure.target is not None else has_gained:
            # A target that was met from the start shows nothing about the work.
            has_gained = has_gained or not measure.reaches_target(score.start.value)
            return _with_checks_gate(replace(examination, facts=replace(facts, gained=has_gained)), "")
        wanted = "a gain beyond the noise" if measure.target is None else scores.number(measure.target)
        shortfall = f"the number is {scores.number(final.value)}, short of {wanted}"
    return _with_checks_gate(replace(examination, facts=facts), shortfall)


def _with_checks_gate(examination: Examination, shortfall: str) -> Examination:
    """Add the measure's result to the `checks` gate. An exception can get a claim past a shortfall."""
    gates = list(examination.gates)
    for place, gate in enumerate(gates):
        if gate.name is not GateName.CHECKS or (gate.refuses and not gate.objections):
            continue
        if shortfall:
            summary = "; ".join(filter(None, [shortfall, gate.summary * gate.refuses]))
            gates[place] = replace(
                gate, state=GateState.FAIL, summary=summary, objections=(*gate.objections, "number")
            )
        elif gate.state is GateState.NONE:
            gates[place] = replace(gate, state=GateState.PASS, summary="the number holds when measured again")
    return replace(examination, gates=tuple(gates))
