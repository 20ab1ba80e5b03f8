"""Matches a command's arguments to its parameters, as PowerShell does."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from goaltui.guard.safety.placeholders import UNKNOWN, items

# A parameter that is not listed here is taken to have a value.
_SWITCHES = (  # noqa: SIM905
    "recurse force whatif confirm verbose debug passthru append nonewline noclobber notypeinformation "
    "container directory file hidden readonly system raw resolve parent leaf unique descending wait "
    "nonewwindow usebasicparsing skipcertificatecheck asbytestream update asjob resume noenumerate "
    "simplematch casesensitive list quiet notmatch allmatches followsymlink"
).split()
_VALUED = (  # noqa: SIM905
    "filter include exclude erroraction encoding depth itemtype literalpath inputobject outfile uri name id "
    "workingdirectory argumentlist target value childpath"
).split()
_ALIASES = {"ea": "erroraction", "wi": "whatif", "cf": "confirm", "vb": "verbose", "type": "itemtype"}
_ALIASES |= {"lp": "literalpath", "pspath": "literalpath", "args": "argumentlist", "processname": "name"}
_PARAMETER = re.compile(r"-([A-Za-z]\w*+)(?:(:)(.*))?", re.DOTALL)
_CMD_SWITCH = re.compile(r"/(?:[sqfpdyvb]|-y|a:?[-a-z]{0,6})", re.IGNORECASE)


@dataclass
class Bound:
    values: dict[str, str] = field(default_factory=dict)
    """By each parameter's full name, in lower case. A switch that is on has the value "true"."""
    extra: list[str] = field(default_factory=list)
    """The arguments that no position was left for."""
    piped: str = UNKNOWN
    has_unknown_option: bool = False

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")

    def all(self, name: str) -> list[str]:
        """Lists a parameter's items. A block computes its value from each piped item, which is unknown."""
        return [UNKNOWN] if self[name].startswith("{") else items(self[name])

    def all_or_piped(self, name: str) -> list[str]:
        return self.all(name) if name in self else self.piped.splitlines()


def bind(words: Sequence[str], positions: Sequence[str], piped: str, switches: Collection[str] = ()) -> Bound:
    """Binds arguments by name, by the start of a name, and then by position."""
    bound, rest = Bound(piped=piped), iter(words)
    names = [*positions, *switches, *_SWITCHES, *_VALUED]
    for word in rest:
        if _CMD_SWITCH.fullmatch(word):  # As in `rd /s /q`.
            bound.values |= {"recurse": "true"} if word.lower() == "/s" else {}
        elif not (found := _PARAMETER.fullmatch(word)):
            bound.has_unknown_option |= word.startswith("-")
            bound.extra.append(word)
        else:
            typed = _ALIASES.get(found[1].lower(), found[1].lower())
            name = typed if typed in names else next((each for each in names if each.startswith(typed)), "")
            bound.has_unknown_option |= not name
            if name in positions or not (name in _SWITCHES or name in switches):
                value = found[3] or next(rest, "")
                bound.values[positions[0] if name == "literalpath" and positions else name or typed] = value
            elif found[3] != "false":
                bound.values[name] = "true"
    for name in positions:
        if name not in bound and bound.extra:
            bound.values[name] = bound.extra.pop(0)
    return bound
