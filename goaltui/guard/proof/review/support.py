"""Picks from the ledger the output that a claim rests on."""

import re
from collections.abc import Sequence

from goaltui.guard.model.proof import Call
from goaltui.guard.proof.gates import mentions

MOST_CLUES = 60
MOST_CALLS = 12
WHOLE_OUTPUT_CHARS = 600
_NUMBER = re.compile(r"(?<![\w.])\d[\d,]*\.\d+|(?<![\w.])\d[\d,]*\d")
_QUOTATION = re.compile(r"[`\"“«「]([^`\"”»」\n]{4,200})[`\"”»」]")


def supporting_output(claim: str, calls: Sequence[Call]) -> list[tuple[Call, str]]:
    """Pair each call that shows a number, quotation or command of the claim with the lines that matter.

    The first and the last run of a named command both count, as a claim may compare them.
    """
    named = [*_NUMBER.findall(claim), *_QUOTATION.findall(claim), *mentions.URL.findall(claim)]
    clues = list(dict.fromkeys(named))[:MOST_CLUES]
    observed = [call for call in calls if call.output and not call.files]
    # The programs that the model ran say more than the files that it read.
    by_weight = sorted(observed, key=lambda call: (call.tool != "shell", -call.time))
    chosen: dict[str, Call] = {}
    for clue in clues:
        whole = re.compile(rf"(?<![\d.]){re.escape(clue)}" + r"(?!\d)" * ("." not in clue))
        if call := next(
            (call for call in by_weight if clue in call.output and whole.search(call.output)), None
        ):
            chosen[call.id] = call
    shells = [call for call in observed if call.tool == "shell"]
    commands = [
        *(call.input for call in chosen.values()),
        *(call.input for call in shells if call.input in claim),
    ]
    for command in dict.fromkeys(commands):
        runs = [call for call in shells if call.input == command]
        chosen |= {call.id: call for call in (*runs[:1], *runs[-1:])}
    kept = sorted(list(chosen.values())[:MOST_CALLS], key=lambda call: call.time)
    return [(call, _excerpt(call.output.strip(), clues)) for call in kept]


def _excerpt(output: str, clues: Sequence[str]) -> str:
    if len(output) <= WHOLE_OUTPUT_CHARS:
        return output
    ending = output[-WHOLE_OUTPUT_CHARS // 2 :]
    named = [line[:200] for line in output.splitlines() if any(clue in line for clue in clues)]
    return "\n".join([*named[:8], "[…]", ending])
