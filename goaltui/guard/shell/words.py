"""Reads words: quotes, escapes and expansions. bashlex gets these wrong, so it never sees them."""

import re
from abc import ABC, abstractmethod
from typing import Self

from goaltui.guard.shell.scanner import Scanner, StepBudget
from goaltui.guard.shell.syntax import (
    Arithmetic,
    Part,
    Script,
    Substitution,
    Text,
    Unparsable,
    Variable,
    Word,
)

# For each context, the run of characters that mean nothing special in it.
_BARE = re.compile(r"""(?>(?:[^ \t\n|&;()<>'"\\$`]|(?<=[?*+@!])\([^()\n$`]{0,999}\))+)""")
_ZSH_BARE = re.compile(r"""(?>(?:(?!=\()[^ \t\n|&;()<>'"\\$`]|\([^()\s$`]{1,999}\)|<\d*+-\d*+>|(?<=\S)=)+)""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_IN_BRACES = re.compile(r"""[^}'"\\$`]+""")
_IN_QUOTED_BRACES = re.compile(r'[^}"\\$`]+')
_IN_ARITHMETIC = re.compile(r"[^()\\$`]+")

_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_QUOTED = re.compile(r"\$'((?>(?:[^'\\]++|\\.)*))'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?>(?:[^`\\]++|\\.)*))`", re.DOTALL)
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?$!-])", re.ASCII)
_BRACED = re.compile(r"\$\{(\w+|[@*#?$!-])?(?:\[([\w@*]+)\])?(:?[-=?+]|##?|%%?|//?)?", re.ASCII)
# zsh adds flags, as in `${(f)a}`, modifiers, as in `$a:h`, and subscripts without braces.
_ZSH_VARIABLE = re.compile(
    r"\$(?!\()(?P<brace>\{)?(?P<flags>\([^()]{0,20}\)|[=~^])?(?P<name>[A-Za-z_]\w*+|\d)"
    r"(?:\[(?P<index>[\w@*,-]++)\])?(?P<modifiers>(?>(?::[htreaAP])*))(?(brace)\})",
    re.ASCII,
)
_ESCAPE = re.compile(r"\\(?:[abfnrtv\\'\"]|[0-7]{1,2}|[0-3][0-7]{2}|x[0-9a-fA-F]{2})")


def unescape(text: str) -> str:
    """Applies the backslash escapes of `$'...'` and `printf`."""
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)


class WordReader(Scanner, ABC):
    def __init__(self, source: str, budget: StepBudget, *, zsh: bool) -> None:
        super().__init__(source, budget)
        self.zsh = zsh

    @abstractmethod
    def script(self, closer: str = "") -> Script:
        """Reads commands up to, but not including, `closer`."""

    def inner(self, source: str) -> Self:
        self.budget.spend(1 + len(source) // 64)
        return type(self)(source, self.budget, zsh=self.zsh)

    def word(self) -> Word | None:
        parts = self._parts(_ZSH_BARE if self.zsh else _BARE, quoted=False)
        return Word(parts) if parts else None

    def heredoc_text(self) -> Word:
        return Word(self._parts(_IN_HEREDOC, quoted=True))

    def arithmetic(self) -> Word | None:
        """Reads `(( ... ))`. Reads nothing if the brackets turn out to be two subshells."""
        start, depth = self.position, 0
        if not self.skip("(("):
            return None
        parts: list[Part] = []
        while True:
            parts += self._parts(_IN_ARITHMETIC, quoted=True)
            if depth == 0 and self.skip("))"):
                return Word(tuple(parts))
            if self.skip("("):
                depth += 1
            elif depth and self.skip(")"):
                depth -= 1
            else:
                self.position = start
                return None

    def _parts(self, plain: re.Pattern[str], *, quoted: bool) -> tuple[Part, ...]:
        parts: list[Part] = []
        while True:
            if run := self.take(plain):
                parts.append(Text(run[0], quoted))
            ahead = self.source[self.position : self.position + 2]
            if ahead[:1] == "\\":
                parts += self._escape(ahead, quoted)
            elif ahead[:1] == "'" or (ahead == "$'" and not quoted):
                parts.append(self._single_quoted())
            elif plain is not _IN_QUOTES and (self.skip('"') or (not quoted and self.skip('$"'))):
                parts += self._parts(_IN_QUOTES, quoted=True) or [Text("", quoted=True)]
                self.expect('"')
            elif ahead[:1] in ("$", "`") or ahead in ("<(", ">(") or (self.zsh and ahead == "=("):
                with self.budget.deeper():
                    parts.append(self._expansion(quoted))
            else:
                return tuple(parts)

    def _escape(self, pair: str, quoted: bool) -> list[Part]:
        self.skip(pair)
        if pair == "\\\n":
            return []
        return [Text(pair if quoted and pair[-1] not in '$`"\\' else pair[-1], quoted=True)]

    def _single_quoted(self) -> Text:
        if found := self.take(_SINGLE_QUOTED):
            return Text(found[1], quoted=True)
        if found := self.take(_ANSI_QUOTED):
            self.budget.spend(found[1].count("\\"))
            return Text(unescape(found[1]), quoted=True)
        raise Unparsable("a closing ' is missing")

    def _expansion(self, quoted: bool) -> Part:
        start = self.position
        if self.zsh and (found := self.take(_ZSH_VARIABLE)):
            operator = found["modifiers"] or ("split" if found["flags"] not in (None, "~", "^") else "")
            return Variable(found[0], found["name"], quoted, found["index"] or "", operator)
        if found := self.take(_VARIABLE):
            return Variable(found[0], found[1], quoted)
        if found := self.take(_BRACED):
            argument = self._parts(_IN_QUOTED_BRACES if quoted else _IN_BRACES, quoted=quoted)
            self.expect("}")
            operator = found[3] or ("?!" if argument else "")
            text = self.source[start : self.position]
            return Variable(text, found[1] or "", quoted, found[2] or "", operator, Word(argument))
        if found := self.take(_BACKTICKS):
            script = self.inner(re.sub(r"\\([`$\\])", r"\1", found[1])).script()
            return Substitution(found[0], script, "$", quoted)
        sigil = self.source[start]
        if sigil == "`":
            raise Unparsable("a closing ` is missing")
        self.skip(sigil)
        if sigil == "$" and (expression := self.arithmetic()):
            return Arithmetic(self.source[start : self.position], expression)
        if not self.skip("("):
            return Text(sigil, quoted)
        script = self.script(")")
        self.expect(")")
        return Substitution(self.source[start : self.position], script, sigil, quoted)
