"""Parses PowerShell into the same command model as sh, so that one analysis serves both.

Statements become the nodes that sh has for them. An expression becomes a word, whose operators and method
calls are substitutions of made-up commands, named in angle brackets:

    $f.Delete($true)        <.delete> $f $true
    [IO.File]::Delete($f)   <io.file::delete> $f
    $a + 'b'                <operators> $a + b
    'text' > f              <value> text > f

A list is one word, with `ITEM` between its items. Variables are named in lower case, `$env:` ones in upper.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from goaltui.guard.shell import syntax
from goaltui.guard.shell.scanner import Scanner, StepBudget
from goaltui.guard.shell.syntax import (
    ITEM,
    Assignment,
    Command,
    Node,
    Part,
    Redirect,
    Script,
    Substitution,
    Text,
    Unparsable,
    Variable,
    Word,
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


# PowerShell takes typographic quotes and dashes for plain ones.
_TYPOGRAPHY = str.maketrans("“”„‘’‚‛–—―", "\"\"\"''''---")
_BLANK = r"[^\S\n]++|`\n|<#.*?(?:#>|\Z)|#[^\n]*+"
_BLANKS = _pattern(rf"(?>(?:{_BLANK})*)")
_LINES = _pattern(rf"(?>(?:{_BLANK}|\n)*)")
_SEPARATORS = _pattern(rf"(?>(?:{_BLANK}|[\n;])*)")
_WORD_END = r"(?![^\s(){};|&$@'\"\[])"

_KEYWORD = _pattern(
    r"(?::\w++\s*+)?(?:(if|while|for|foreach|param)(?=\s*+\()"
    r"|(do|try|begin|process|end|clean|dynamicparam|data)(?=\s*+\{)"
    rf"|(switch|function|filter|class|enum|trap|return|throw|exit|break|continue){_WORD_END})"
)
_ELSE_IF = _pattern(rf"{_LINES.pattern}elseif\b")
_ELSE = _pattern(rf"{_LINES.pattern}else\b")
_HANDLER = _pattern(rf"{_LINES.pattern}(?:catch|finally)\b")
_UP_TO_BLOCK = _pattern(r"[^{]*+")
_LOOP_END = _pattern(r"\s*+(?:while|until)")
_IN = _pattern(r"\s*+in\b")
_SWITCH_OPTIONS = _pattern(r"(?>(?:\s*+-\w++)*)\s*+")
_FUNCTION_NAME = _pattern(r"\s*+(?:\w++:)?([^\s({]++)\s*+")
_CLASS_TEXT = _pattern(r"[^{}'\"#<@]++|[<@]")

_END = _pattern(r"[\n;|)}&]|\Z")
_CHAIN = _pattern(r"&&|\|\|")
_PIPE = _pattern(rf"{_LINES.pattern}\|(?!\|)")
_CALL = _pattern(r"&|\.(?=[\s$'\"({])")
_REDIRECT = _pattern(r"([1-6*]?)(>&[12]|>>?)")
_SPLAT = _pattern(r"@(\w++)(?![^\s;|)}])")
_VERBATIM = _pattern(r"--%\s([^\n|]*+)")
_COMMA = _pattern(rf"{_BLANKS.pattern},{_LINES.pattern}")
_BARE = _pattern(r"(?>(?:[^\s;|&(){},>'\"`$@]|@(?![({]|['\"][ \t]*+\n))+)")

_NUMBER = r"(?:0x[\da-f]++|0b[01]++|\d++(?>(?:\.\d++)?)|\.\d++)(?:e[+-]?\d++)?(?:u?[lsy]|[udn])?(?:[kmgtp]b)?"
_LITERAL_NUMBER = _pattern(_NUMBER)
_STARTS_EXPRESSION = _pattern(
    rf"[$'\"(\[{{@,!+]|-(?:[\d$(-]|b?not|join|[ci]?split)|{_NUMBER}(?![\w\\:]|\.\w)"
)
_ASSIGN = _pattern(r"(?:[-+*/%]|\?\?)?=")
_PREFIX = _pattern(r"-(?:b?not|join|[ci]?split)\b|[-+!,]")
_OPERATOR = _pattern(r"-[a-z]++|\.\.|\?\?(?!=)|[?:]|[-+*/%](?![=>])")
_OPERAND_AHEAD = _pattern(r"[^\S\n]*+(?=[$'\"(\[{@!\d]|-[\d$(])")
_PARAM_AHEAD = _pattern(rf"{_LINES.pattern}(?=param\s*+\()")
_TYPE_NAME = _pattern(r"\[\s*+([\w.+`]++)")
_TYPE_TEXT = _pattern(r"[\w\s.,+`=]++")
_MEMBER = _pattern(r"(?:\??\.|::)(?:[^\S\n]*+\n\s*+)?(?:([^\W\d]\w*+)|(?=[$'\"(]))")
_STEP = _pattern(r"[^\S\n]*+(?:\+\+|--)")
_KEY = _pattern(r"[^\W\d][\w.-]*+")

_VARIABLE = _pattern(r"\$(?:\{([^}]*+)\}|((?:\w++:(?=\w))?\w++|[$^?]))")
_SINGLE_QUOTED = _pattern(r"'((?>(?:[^']++|'')*))'")
_HERE_STRING = _pattern(r"@(['\"])[ \t]*+(?=\n)(.*?)\n\1@")
_IN_QUOTES = _pattern(r'(?>(?:[^"`$]++|"")+)')
_IN_HERE_STRING = _pattern(r"[^`$]++")
_ESCAPE = _pattern(r"`([^\n])|`\n")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", "0": ""}

_CONSTANTS = {"null": "", "true": "true", "false": "false"}
_SH_NAMES = {"home": "HOME", "pwd": "PWD", "args": "@", "pid": "$", "psitem": "_"}
_EMPTY = Word((Text("", quoted=True),))


def parse_powershell(source: str, budget: StepBudget) -> Script:
    reader = _Reader(source.translate(_TYPOGRAPHY), budget)
    script = reader.statements()
    if reader.position < len(source):
        raise reader.surprise()
    return script


def _word(text: str) -> Word:
    return Word((Text(text, quoted=True),))


def _command(name: str, *words: Word) -> Command:
    return Command((_word(name), *words))


def _output_of(node: Node) -> Word:
    """Gives the word that stands for what a statement puts out."""
    match node:
        case Script(statements=(only,)):
            return _output_of(only)
        case Command(words=(Word(parts=(Text(text="<value>"),)), value), redirects=()):
            return value
    return Word((Substitution("$(…)", Script((node,))),))


def _list(words: Iterable[Word]) -> Word:
    parts = [part for word in words for part in (Text(ITEM, quoted=True), *word.parts)]
    return Word(tuple(parts[1:])) if parts else _EMPTY


def _variable(found: re.Match[str]) -> Part:
    scope, _, name = (found[1] or found[2] or "").lower().rpartition(":")
    if scope == "env":
        return Variable(found[0], name.upper())
    if name in _CONSTANTS:
        return Text(_CONSTANTS[name], quoted=True)
    return Variable(found[0], _SH_NAMES.get(name, name))


class _Reader(Scanner):
    """Reads expressions and statements, each of which can hold the other."""

    def surprise(self) -> Unparsable:
        ahead = self.source[self.position : self.position + 20].partition("\n")[0]
        return Unparsable(f"{ahead} is out of place" if ahead else "a line ends too soon")

    def bracketed(self, opener: str, closer: str) -> Script:
        self.take(_LINES)
        if not self.skip(opener):
            raise Unparsable(f"an opening {opener} is missing")
        with self.budget.deeper():
            script = self.statements()
        self.expect(closer)
        return script

    def expression(self, *, commas: bool = True) -> Word:
        """Reads operands and operators. Only the comma binds more tightly than the others."""
        words = [self._operands(commas)]
        while self.take(_BLANKS) and (operator := self.take(_OPERATOR)):
            words += [_word(operator[0].lower()), self._operands(commas)]
        return _output_of(_command("<operators>", *words)) if words[1:] else words[0]

    def _operands(self, commas: bool) -> Word:
        words = [self._operand()]
        while commas and self.take(_COMMA):
            words.append(self._operand())
        return _list(words)

    def _operand(self) -> Word:
        while self.take(_LINES) and self.take(_PREFIX):
            pass
        while type_name := self.type_literal():
            if self.take(_PARAM_AHEAD):  # It was an attribute of the block that follows.
                return _output_of(self.statement())
            if not self.take(_OPERAND_AHEAD):
                return self.members(_word(type_name), type_name)
        if number := self.take(_LITERAL_NUMBER):
            return self.members(_word(number[0]))
        if not (word := self.primary()):
            raise self.surprise()
        word = self.members(word)
        self.take(_STEP)
        return word

    def type_literal(self) -> str:
        """Reads a type or an attribute, and gives its name without `System.`, in lower case."""
        if not (found := self.take(_TYPE_NAME)):
            return ""
        depth = 1
        while depth:
            if self.skip("["):
                depth += 1
            elif self.skip("]"):
                depth -= 1
            elif self.skip("("):
                self._attribute_arguments()
            elif not self.take(_TYPE_TEXT):
                raise Unparsable("a closing ] is missing")
        return found[1].lower().removeprefix("system.")

    def _attribute_arguments(self) -> None:
        while self.take(_LINES) and not self.skip(")"):
            if not (self.skip(",") or self.skip("=") or self.take(_KEY)):
                with self.budget.deeper():
                    self.expression(commas=False)

    def members(self, word: Word, type_name: str = "") -> Word:
        """Reads the properties, calls and subscripts after a value. A subscript stands for every item."""
        while True:
            if self.skip("["):
                with self.budget.deeper():
                    self.expression()
                self.take(_LINES)
                self.expect("]")
            elif found := self.take(_MEMBER):
                self.budget.spend(10)
                name = (found[1] or (self.primary() or _EMPTY).text).lower()
                if type_name and found[0].startswith("::"):
                    word = _output_of(_command(f"<{type_name}::{name}>", *self._arguments()))
                else:
                    word = _output_of(_command(f"<.{name}>", word, *self._arguments()))
                type_name = ""
            else:
                return word

    def _arguments(self) -> list[Word]:
        if self.at("{"):
            return [self._block()]
        words = []
        if self.skip("("):
            with self.budget.deeper():
                while self.take(_LINES) and not self.skip(")"):
                    if not self.skip(","):
                        words.append(self.expression(commas=False))
        return words

    def primary(self) -> Word | None:
        """Reads a string, a variable, a block, a table, or anything in round brackets."""
        for opener in ("(", "$(", "@("):
            if self.at(opener):
                return _output_of(self.bracketed(opener, ")"))
        if self.at("{"):
            return self._block()
        if self.skip("@{"):
            with self.budget.deeper():
                return _list(self._entries())
        if found := self.take(_VARIABLE):
            return Word((_variable(found),))
        return self.string()

    def string(self) -> Word | None:
        if found := self.take(_SINGLE_QUOTED):
            return _word(found[1].replace("''", "'"))
        if found := self.take(_HERE_STRING):
            if found[1] == "'":
                return _word(found[2][1:])
            return _Reader(found[2][1:], self.budget).expandable(_IN_HERE_STRING)
        if self.skip('"'):
            word = self.expandable(_IN_QUOTES)
            self.expect('"')
            return word
        if self.at("'"):
            raise Unparsable("a closing ' is missing")
        return None

    def expandable(self, plain: re.Pattern[str]) -> Word:
        parts: list[Part] = []
        while True:
            if found := self.take(plain):
                parts.append(Text(found[0].replace('""', '"') if plain is _IN_QUOTES else found[0], True))
            elif found := self.take(_ESCAPE):
                parts.append(Text(_ESCAPES.get(found[1], found[1] or "\n"), quoted=True))
            elif self.at("$"):
                parts += (self.primary() or _word("$" * self.skip("$"))).parts
            else:
                return Word(tuple(parts)) if parts else _EMPTY

    def _block(self) -> Word:
        start = self.position
        script = self.bracketed("{", "}")
        self.budget.spend((self.position - start) // 64)
        return Word((Substitution(self.source[start : self.position], script, kind="{"),))

    def _entries(self) -> Iterator[Word]:
        """Reads a table's entries as `-Key:value`, which is what they become when it is splatted."""
        while self.take(_SEPARATORS) and not self.skip("}"):
            key = _word(found[0]) if (found := self.take(_KEY)) else self._operand()
            self.take(_BLANKS)
            if not self.skip("="):
                raise self.surprise()
            self.take(_LINES)
            yield Word((Text("-"), *key.parts, Text(":"), *_output_of(self.statement()).parts))

    def statements(self) -> Script:
        """Reads up to a closing bracket, or the end."""
        statements = []
        while self.take(_SEPARATORS) and self.position < len(self.source) and not self.at(")", "}"):
            statements.append(self.statement())
        return Script(tuple(statements))

    def statement(self) -> Node:
        self.budget.spend(10)
        if found := self.take(_KEYWORD):
            return self._compound((found[1] or found[2] or found[3]).lower())
        first = self._pipeline()
        rest: list[tuple[Literal["&&", "||"], Node]] = []
        while self.take(_BLANKS) and (operator := self.take(_CHAIN)):
            self.take(_LINES)
            rest.append(("&&" if operator[0] == "&&" else "||", self._pipeline()))
        node = syntax.Chain(first, tuple(rest)) if rest else first
        return syntax.Background(node) if self.skip("&") else node

    def _compound(self, keyword: str) -> Node:
        match keyword:
            case "if":
                branches = [(self._condition(), self._body())]
                while self.take(_ELSE_IF):
                    branches.append((self._condition(), self._body()))
                return syntax.If(tuple(branches), self._body() if self.take(_ELSE) else None)
            case "while" | "for":
                return syntax.While(self._condition(), self._body())
            case "do":
                body = self._body()
                self.take(_LOOP_END)
                return Script((body, self._condition()))
            case "foreach":
                return self._foreach()
            case "switch":
                return self._switch()
            case "try":
                blocks = [self._body()]
                while self.take(_HANDLER) and self.take(_UP_TO_BLOCK):
                    blocks.append(self._body())
                return Script(tuple(blocks))
            case "function" | "filter":
                if not (name := self.take(_FUNCTION_NAME)):
                    raise self.surprise()
                header = [self._parameters()] if self.at("(") else []
                return syntax.Function(name[1].lower(), Script((*header, self._body())))
            case "param":
                return self._parameters()
            case "class" | "enum":
                return self._skip_class()
            case "return" | "throw" | "exit" | "break" | "continue":
                self.take(_BLANKS)
                value = [] if _END.match(self.source, self.position) else [self._pipeline()]
                return Script((*value, _command("<exit>")))
        self.take(_UP_TO_BLOCK)
        return self._body()

    def _body(self) -> Script:
        return self.bracketed("{", "}")

    def _condition(self) -> Script:
        """Reads a condition. What it puts out is only tested, so it goes to no file."""
        return Script((syntax.Redirected(self.bracketed("(", ")"), (Redirect(">", _EMPTY),)),))

    def _foreach(self) -> Node:
        self.take(_LINES)
        self.skip("(")
        self.take(_LINES)
        self.type_literal()
        if not ((variable := self.take(_VARIABLE)) and self.take(_IN)):
            raise Unparsable("foreach needs a variable, and then in")
        with self.budget.deeper():
            values = _output_of(self.statements())
        self.expect(")")
        name = part.name if isinstance(part := _variable(variable), Variable) else ""
        return syntax.For(name, (values,), self._body())

    def _switch(self) -> Node:
        self.take(_SWITCH_OPTIONS)
        subject = self.primary() if self.at("(") else self._argument()
        self.take(_LINES)
        self.skip("{")
        arms = []
        while self.take(_SEPARATORS) and not self.skip("}"):
            pattern = self.primary() if self.at("{") else self._argument("{")
            arms.append(((pattern or _EMPTY,), self._body()))
        return syntax.For("_", (subject or _EMPTY,), Script((syntax.Case(_EMPTY, tuple(arms)),)))

    def _parameters(self) -> Command:
        """Reads a parameter list as `<param>`, followed by each one's type, name and default."""
        self.take(_LINES)
        self.skip("(")
        words = []
        while self.take(_LINES) and not self.skip(")"):
            type_name = ""
            while name := self.type_literal():
                type_name = name
                self.take(_LINES)
            if not (variable := self.take(_VARIABLE)):
                raise self.surprise()
            self.take(_LINES)
            default = self.expression(commas=False) if self.skip("=") else _EMPTY
            words += [_word(type_name), _word((variable[1] or variable[2] or "").lower()), default]
            self.take(_LINES)
            self.skip(",")
        return _command("<param>", *words)

    def _skip_class(self) -> Script:
        self.take(_UP_TO_BLOCK)
        self.expect("{")
        depth = 1
        while depth:
            start = self.position
            depth += self.skip("{") or -self.skip("}")
            if depth and self.take(_BLANKS) and not self.string():
                self.take(_CLASS_TEXT)
            if self.position == start:
                raise Unparsable("a closing } is missing")
        return Script(())

    def _pipeline(self) -> Node:
        stages: list[Node] = []
        if _STARTS_EXPRESSION.match(self.source, self.position):
            value = self.expression()
            if operator := self.take(_ASSIGN):
                return self._assignment(value, operator[0])
            redirects = []
            while self.take(_BLANKS) and (redirect := self._redirect()):
                redirects.append(redirect)
            stages.append(Command((_word("<value>"), value), redirects=tuple(redirects)))
        else:
            stages.append(self._invocation())
        while self.take(_PIPE) and self.take(_LINES):
            stages.append(self._invocation())
        return syntax.Pipeline(tuple(stages)) if stages[1:] else stages[0]

    def _assignment(self, target: Word, operator: str) -> Command:
        self.take(_LINES)
        with self.budget.deeper():
            value = _output_of(self.statement())
        # The value of a property is not kept, but what computes it still runs.
        name = target.parts[0].name if isinstance(target.parts[0], Variable) else ""
        return Command((), (Assignment(name, (value if operator == "=" else _list([target, value]),)),))

    def _invocation(self) -> Command:
        self.take(_CALL)
        words, redirects = [], []
        while self.take(_BLANKS) and not _END.match(self.source, self.position):
            if redirect := self._redirect():
                redirects.append(redirect)
            elif found := self.take(_VERBATIM):
                words += [_word(text.strip('"')) for text in found[1].split()]
            elif found := self.take(_SPLAT):
                name = found[1].lower()
                words.append(Word((Variable(found[0], _SH_NAMES.get(name, name), index="@"),)))
            else:
                items = [self._argument()]
                while self.take(_COMMA) and not _END.match(self.source, self.position):
                    items.append(self._argument())
                words.append(_list(items))
        if not words:
            raise self.surprise()
        return Command(tuple(words), redirects=tuple(redirects))

    def _redirect(self) -> Redirect | None:
        if not (found := self.take(_REDIRECT)):
            return None
        if "&" in found[2]:
            return Redirect(">&", _word(found[2][-1]), found[1] or "2")
        self.take(_BLANKS)
        return Redirect(found[2], self._argument(), found[1].replace("*", ""))

    def _argument(self, stop: str = "\n") -> Word:
        """Reads one argument of a command, where text needs no quotes."""
        start = self.position
        self.skip(",")
        parts: list[Part] = []
        while not self.at(stop, "`\n"):
            if found := self.take(_BARE):
                parts.append(Text(found[0]))
            elif found := self.take(_ESCAPE):
                parts.append(Text(_ESCAPES.get(found[1], found[1]), quoted=True))
            elif word := self.primary():
                # Only a value that starts the argument has members: `a/$b.txt` is text.
                starts = not parts or parts[-1].text.endswith(":")
                parts += (self.members(word) if starts else word).parts
            elif self.skip("$"):
                parts.append(Text("$"))
            else:
                break
        if self.position == start:
            raise self.surprise()
        return Word(tuple(parts)) if parts else _EMPTY
