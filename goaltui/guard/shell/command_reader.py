"""Reads simple commands: assignments, words, redirects, and the heredocs that follow their line."""

import re
from dataclasses import dataclass, field

from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import Assignment, Command, Redirect, Text, Unparsable, Word
from goaltui.guard.shell.words import WordReader

BLANKS = re.compile(r"(?>(?:[ \t]++|\\\n)*)(?:#[^\n]*+)?")
BLANK_LINES = re.compile(r"(?>(?:[ \t\n]++|\\\n|#[^\n]*+)*)")
_REDIRECT = re.compile(r"(\d{0,9}|\{\w{1,99}\})(<<<|<<-?|&>>?|>>|[<>]&|>\||<>|[<>](?!\())")
_ZSH_REDIRECT = re.compile(r"(\d{0,9})(&?>>?&?[!|]|>>&)")
_ZSH_GROUP_END = re.compile(r"\}(?![^\s;&|)<>])")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\[[^\]\s]{0,99}\]\+?|\+)?=", re.ASCII)
DECLARERS = frozenset({"declare", "export", "local", "readonly", "typeset"})


@dataclass
class CommandDraft:
    """A command that may still be waiting for the bodies of its heredocs."""

    words: list[Word] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)

    def finish(self) -> Command:
        return Command(tuple(self.words), tuple(self.assignments), tuple(self.redirects))


class CommandReader(WordReader):
    def __init__(self, source: str, budget: StepBudget, *, zsh: bool) -> None:
        super().__init__(source, budget, zsh=zsh)
        self.heredocs: list[tuple[CommandDraft, int]] = []

    def command(self) -> CommandDraft:
        """Reads one simple command. `A=1` after `export` or `local` is an assignment, not a word."""
        draft, assigning = CommandDraft(), True
        while True:
            self.take(BLANKS)
            if self.zsh and _ZSH_GROUP_END.match(self.source, self.position):  # It needs no `;` before it.
                return draft
            if found := (self.zsh and self.take(_ZSH_REDIRECT)) or self.take(_REDIRECT):
                self._redirect(draft, operator=found[2], descriptor=found[1])
            elif assigning and (found := self.take(_ASSIGNMENT)):
                joins = found[2] == "+" and not self.at("(")
                draft.assignments.append(Assignment(found[1], self._values(), bool(found[2]), joins))
            elif word := self.word():
                if not draft.words:
                    assigning = word.text in DECLARERS
                draft.words.append(word)
            else:
                return draft

    def words(self, between: re.Pattern[str] = BLANKS) -> list[Word]:
        words = []
        while self.take(between) and (word := self.word()):
            words.append(word)
        return words

    def read_heredocs(self, *, in_brackets: bool) -> None:
        """Reads the bodies that start on this line. As in bash, one with no delimiter runs to the end."""
        waiting, self.heredocs = self.heredocs, []
        for draft, index in waiting:
            opening = draft.redirects[index]
            delimiter = opening.target.text
            self.budget.spend(100 + 5 * len(delimiter))  # Compiling a pattern is slow.
            indent = r"\t*+" if opening.operator == "<<-" else ""
            ending = r"(?=\)|$)" if in_brackets else "$"
            last_line = re.compile(f"^{indent}{re.escape(delimiter)}{ending}", re.MULTILINE)
            found = last_line.search(self.source, self.position)
            end, after = found.span() if found else (len(self.source), len(self.source))
            body = self.source[self.position : end]
            self.budget.spend(len(body) // 64)
            if indent:
                body = re.sub(r"(?m)^\t+", "", body)
            self.position = after
            self.skip("\n")
            if any(isinstance(part, Text) and part.quoted for part in opening.target.parts):
                text = Word((Text(body, quoted=True),))
            else:
                text = self.inner(body).heredoc_text()
            draft.redirects[index] = Redirect("<<", text, opening.descriptor)

    def _redirect(self, draft: CommandDraft, *, operator: str, descriptor: str) -> None:
        self.take(BLANKS)
        if not (target := self.word()):
            raise Unparsable(f"nothing follows {operator}")
        if operator in ("<<", "<<-"):
            self.heredocs.append((draft, len(draft.redirects)))
        draft.redirects.append(Redirect(operator, target, descriptor))

    def _values(self) -> tuple[Word, ...]:
        if not self.skip("("):
            return (self.word() or Word((Text("", quoted=True),)),)
        values = self.words(BLANK_LINES)
        self.expect(")")
        return tuple(values)
