"""Turns a shell command into the command model, in bounded time and memory.

bashlex lacks parts of the language, drops some substitutions and can loop for ever on a word. So each word
and simple command is read here, and bashlex gets an outline in which they are numbered blanks.
"""

import re

from goaltui.guard.shell.command_reader import BLANK_LINES, BLANKS, CommandDraft, CommandReader
from goaltui.guard.shell.dialect import Dialect
from goaltui.guard.shell.outline import Outline
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import Case, For, Script, Text, Unparsable, Variable, Word

MAX_BYTES = 1 << 20
_OUTLINE_STEPS = 15  # bashlex needs about this many of our steps' time for a token.

_END = r"(?![^\s;&|()<>])"
_CLOSERS = {
    ")": re.compile(r"\)"),
    "esac": re.compile(rf";;&?|;&|esac{_END}"),
    "end": re.compile(rf"end{_END}"),
    ";": re.compile(r"[;\n)}]"),
}
_OPERATOR = re.compile(r"&&|\|[|&]?|[;()]|&(?!>)")
_KEYWORD = re.compile(
    rf"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|\[\[|[{{}}!]|time(?: -p)?(?! +-)){_END}"
)
_ZSH_KEYWORD = re.compile(rf"(?:foreach|repeat|always){_END}|&[!|]|(?:function[ \t]*+)?\(\)(?=\s*+\{{)")
_DO = re.compile(rf"[\s;]*+(?=do{_END})")
_SEPARATORS = re.compile(r"[\s;]*+")
_FUNCTION = re.compile(r"function[ \t]++([\w:.-]++)(?:[ \t]*+\([ \t]*+\))?|([\w:.-]++)[ \t]*+\([ \t]*+\)")
_IN = re.compile(rf"\s*+in{_END}")
_TEST_OPERATOR = re.compile(r"[&|()<>]+")
_ALL_ARGUMENTS = Word((Variable("$@", "@", quoted=True),))


def parse(command: str, budget: StepBudget | None = None, dialect: Dialect = Dialect.SH) -> Script:
    """Parses a command, or raises `Unparsable`. Pass a `budget` to bound several parses together."""
    if len(command) > MAX_BYTES or len(command.encode(errors="replace")) > MAX_BYTES:
        raise Unparsable("it is over 1 MB")
    if "\0" in command:
        raise Unparsable("it holds a NUL character")
    source, budget = command.replace("\r\n", "\n"), budget or StepBudget()
    try:
        if dialect is Dialect.POWERSHELL:
            from goaltui.guard.shell.powershell import parse_powershell  # Most users never need it.

            return parse_powershell(source, budget)
        return _ScriptReader(source, budget, zsh=dialect is Dialect.ZSH).script()
    except RecursionError:
        raise Unparsable("it is nested too deeply") from None


class _ScriptReader(CommandReader):
    def script(self, closer: str = "") -> Script:
        self.budget.spend(_OUTLINE_STEPS)
        outline = Outline(self.budget)
        outer_heredocs, self.heredocs = self.heredocs, []
        while self.take(BLANKS) and self.position < len(self.source):
            if closer and not outline.open_blocks and _CLOSERS[closer].match(self.source, self.position):
                break
            if self.skip("\n"):
                self.read_heredocs(in_brackets=closer == ")")
                outline.end_line()
            else:
                self.budget.spend(_OUTLINE_STEPS)
                self._token(outline)
        if self.heredocs:
            raise Unparsable("a heredoc has no body")
        self.heredocs = outer_heredocs
        return outline.build()

    def _token(self, outline: Outline) -> None:
        if expression := self.arithmetic():
            outline.add_block(CommandDraft([Word((Text("(("),)), expression]))
        elif self.zsh and (found := self.take(_ZSH_KEYWORD)):
            self._zsh_keyword(found[0], outline)
        elif found := self.take(_OPERATOR):
            outline.add_token(found[0])
        elif found := self.take(_KEYWORD):
            self._keyword(found[0], outline)
        elif found := self.take(_FUNCTION):
            outline.add_function(found[1] or found[2])
        else:
            start = self.position
            outline.add_command(self.command())
            if self.position == start:
                raise Unparsable(f"{self.source[start]} is out of place")

    def _keyword(self, keyword: str, outline: Outline) -> None:
        self.take(BLANKS)
        match keyword:
            case "time" | "time -p":
                pass  # It changes nothing about what runs, or about the exit code.
            case "[[":
                outline.add_block(self._test())
            case "case":
                with self.budget.deeper():
                    outline.add_block(self._case())
            case "for" | "select":
                self._loop(outline)
            case _:
                outline.add_token(keyword)

    def _zsh_keyword(self, keyword: str, outline: Outline) -> None:
        self.take(BLANKS)
        match keyword:
            case "foreach":
                self._loop(outline, closer="end")
            case "repeat":
                self._loop_body(outline, "_", [self.word() or _ALL_ARGUMENTS], ";")
            case "&!" | "&|":
                outline.add_token("&")
            case _:  # What follows `always` or a nameless function's `()` is a plain group.
                outline.end_line()

    def _loop(self, outline: Outline, closer: str = ";") -> None:
        if header := self.arithmetic():
            outline.add_token("while")
            outline.add_command(CommandDraft([Word((Text("(("),)), header]))
            return
        if not (name := self.word()):
            raise Unparsable("a loop has no variable")
        if self.zsh and self.take(BLANKS) and self.skip("("):
            words = self.words(BLANK_LINES)
            self.expect(")")
        else:
            words = self.words() if self.take(_IN) else [_ALL_ARGUMENTS]
        self._loop_body(outline, name.text, words, closer)

    def _loop_body(self, outline: Outline, name: str, words: list[Word], closer: str) -> None:
        """Starts a loop. zsh also has short loops, whose body has no `do` and runs up to `closer`."""
        if not self.zsh or self.take(_DO):
            outline.add_loop(name, words)
            return
        self.take(_SEPARATORS)
        with self.budget.deeper():
            outline.add_block(For(name, tuple(words), self.script(closer)))
        if closer == "end":
            self.expect(closer)

    def _test(self) -> CommandDraft:
        words = [Word((Text("[["),))]
        while words[-1].parts != (Text("]]"),):
            self.take(BLANK_LINES)
            if word := self.word():
                words.append(word)
            elif found := self.take(_TEST_OPERATOR):
                words.append(Word((Text(found[0], quoted=True),)))
            else:
                raise Unparsable("a closing ]] is missing")
        return CommandDraft(words)

    def _case(self) -> Case:
        subject = self.word()
        if not (subject and self.take(_IN)):
            raise Unparsable("case needs a word, and then in")
        arms = []
        while self.take(BLANK_LINES):
            if end := self.take(_CLOSERS["esac"]):
                if end[0] == "esac":
                    break
                continue
            self.skip("(")
            patterns = self.words()
            while self.skip("|"):
                patterns += self.words()
            if not self.skip(")"):
                raise Unparsable("a closing esac is missing")
            arms.append((tuple(patterns), self.script("esac")))
        return Case(subject, tuple(arms))
