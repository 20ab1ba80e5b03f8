"""The one module that knows bashlex. It hands over an outline, such as `if n0 ; then n1 | n2 ; fi`."""

from collections.abc import Sequence
from typing import Any

from goaltui.guard.shell import syntax
from goaltui.guard.shell.command_reader import CommandDraft
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import Node, Script, Unparsable, Word

_BLOCK_STARTS = frozenset({"if", "while", "until", "for", "{", "("})
_BLOCK_ENDS = frozenset({"fi", "done", "}", ")"})


class Outline:
    """Keywords and operators, with a numbered blank for everything else."""

    def __init__(self, budget: StepBudget) -> None:
        self.open_blocks = 0
        self._budget = budget
        self._tokens: list[str] = []
        self._blanks: dict[str, Any] = {}

    def add_token(self, token: str) -> None:
        levels = (token in _BLOCK_STARTS) - (token in _BLOCK_ENDS)
        self._budget.descend(levels)
        self.open_blocks += levels
        if token in (")", "}", "do"):
            self.end_line()
        self._tokens.append(token)

    def add_command(self, draft: CommandDraft) -> None:
        if self._tokens and self._tokens[-1] in _BLOCK_ENDS and not (draft.words or draft.assignments):
            self._tokens.append(">")  # The block's own redirects.
        self._add_blank(draft)

    def add_block(self, content: CommandDraft | Node) -> None:
        """Adds a construct that bashlex lacks, as a group, so that it can take redirects or be a body."""
        self._tokens.append("{")
        self._add_blank(content)
        self._tokens += [";", "}"]

    def add_loop(self, name: str, words: Sequence[Word]) -> None:
        self.add_token("for")
        self._add_blank((name, tuple(words)))

    def add_function(self, name: str) -> None:
        self._tokens.append("function")
        self._add_blank(name)
        self._tokens.append("()")

    def end_line(self) -> None:
        """Adds a `;` for a line end, if a command has just ended."""
        if self._tokens and (self._tokens[-1] in _BLOCK_ENDS or self._tokens[-1].startswith("n")):
            self._tokens.append(";")

    def build(self) -> Script:
        if not self._tokens:
            return Script(())
        if self._tokens in (["n0"], ["n0", ";"]):  # A lone command has no structure to find.
            return Script((self._blanks["n0"].finish(),))

        import bashlex

        try:
            tree = bashlex.parsesingle(" ".join(self._tokens), expansionlimit=-1)
        except Exception as error:  # Bad input also raises assertion, attribute and type errors.
            raise Unparsable("its keywords, brackets or operators don't pair up") from error
        return self._script(tree)

    def _add_blank(self, content: object) -> None:
        self._tokens.append(f"n{len(self._blanks)}")
        self._blanks[self._tokens[-1]] = content

    def _blank(self, word: Any) -> Any:
        return self._blanks[word.word.value]

    def _script(self, tree: Any) -> Script:
        parts = tree.parts if tree.kind == "list" else [tree]
        statements: list[Node] = []
        links: list[tuple[Any, Node]] = []
        operator = ""
        for index in range(0, len(parts), 2):
            links.append((operator, self._node(parts[index])))
            operator = parts[index + 1].op if index + 1 < len(parts) else ";"
            if operator not in ("&&", "||"):
                statement = syntax.Chain(links[0][1], tuple(links[1:])) if links[1:] else links[0][1]
                statements.append(syntax.Background(statement) if operator == "&" else statement)
                links = []
        return Script(tuple(statements))

    def _node(self, tree: Any) -> Node:
        match tree.kind:
            case "command":
                if len(tree.parts) > 1:
                    raise Unparsable("a ; or a line end is missing between two commands")
                content = self._blank(tree.parts[0])
                return content.finish() if isinstance(content, CommandDraft) else content
            case "pipeline":
                stages = [part for part in tree.parts if part.kind not in ("pipe", "reservedword")]
                return syntax.Pipeline(tuple(map(self._node, stages)))
            case "function":
                if not isinstance(name := self._blank(tree.name), str):
                    raise Unparsable("a function has no plain name")
                return syntax.Function(name, self._node(tree.body))
            case _:
                block = self._block(tree.list)
                for redirect in tree.redirects:
                    block = syntax.Redirected(block, tuple(self._blank(redirect.output).redirects))
                return block

    def _block(self, parts: list[Any]) -> Node:
        head = parts[0]
        if head.kind == "reservedword":
            body = self._script(parts[1])
            if head.word == "(":
                return syntax.Subshell(body)
            return body.statements[0] if len(body.statements) == 1 else body
        bodies = [self._script(part) for part in head.parts if part.kind not in ("reservedword", "word")]
        match head.kind:
            case "for":
                name, words = self._blank(head.parts[1])
                return syntax.For(name, words, bodies[0])
            case "if":
                branches = tuple(zip(bodies[::2], bodies[1::2], strict=False))
                return syntax.If(branches, bodies[-1] if len(bodies) % 2 else None)
            case _:
                return syntax.While(bodies[0], bodies[1])
