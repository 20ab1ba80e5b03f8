"""Walks the structure of a command, keeping track of each state that the shell may be in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.safety.expansion import Expander
from goaltui.guard.safety.state import State, merge
from goaltui.guard.shell import syntax
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Node
from goaltui.guard.shell.words import Budget


class Walker(ABC):
    """Every branch is walked. After `&&`, the command before is taken to have succeeded unless it can't."""

    def __init__(self) -> None:
        self.budget = Budget(steps=400_000)
        self.expander = Expander(self.budget, self._substitute)
        self.pipes: dict[str, str] = {}

    @abstractmethod
    def command(self, command: syntax.Command, state: State) -> list[State]: ...

    @abstractmethod
    def redirect(self, redirects: Sequence[syntax.Redirect], state: State) -> State:
        """The state with its input and output as the redirects leave them."""

    def subshell(self, node: Node, state: State) -> State:
        """Runs `node` and then its traps. Only the output reaches the shell outside."""
        with self.budget.deeper():
            ends = self.walk(node, [replace(state, traps=()) if state.traps else state])
            for end in ends:
                for trap in end.traps:
                    self.subshell(parse(trap, self.budget), end)
        return state if state.output is None else replace(state, output=ends[0].output)

    def walk(self, node: Node, states: list[State]) -> list[State]:
        if len(states) == 1:
            return self._step(node, states[0])
        return merge([after for state in states for after in self._step(node, state)])

    def _step(self, node: Node, state: State) -> list[State]:
        # A step may copy or compare the state, so a big one costs more.
        lists = (state.variables, state.variables.get("@", ()), state.functions, state.pushed, state.traps)
        size = sum(map(len, lists))
        self.budget.spend(10 + size // 16 + (len(state.output or "") + len(state.directory)) // 1024)
        if state.failed or state.left:
            state = replace(state, failed=False, left=False)
        states = [state]
        match node:
            case syntax.Command():
                return self.command(node, state)
            case syntax.Script():
                for statement in node.statements:
                    states = self.walk(statement, states)
            case syntax.Chain():
                return self._chain(node, state)
            case syntax.Pipeline():
                return self._pipeline(node, state)
            case syntax.Subshell() | syntax.Background():
                return [self.subshell(node.body, state)]
            case syntax.If():
                ends = []
                for condition, body in node.branches:
                    states = self.walk(condition, states)
                    ends += self.walk(body, [state for state in states if not state.failed])
                return merge(ends + (self.walk(node.otherwise, states) if node.otherwise else states))
            case syntax.While():
                return self.walk(node.body, self.walk(node.condition, states))
            case syntax.For():
                for value in self.expander.fields(node.words, state):
                    states = self.walk(node.body, merge(state.assign(node.name, value) for state in states))
            case syntax.Case():
                self.expander.text(node.subject, state)
                return merge([end for _, body in node.arms for end in self.walk(body, states)] or states)
            case syntax.Function():
                return [replace(state, functions={**state.functions, node.name: node.body})]
            case syntax.Redirected():
                inside = self.redirect(node.redirects, state)
                return unredirect(self._step(node.body, inside), inside, state)
        return states

    def _chain(self, chain: syntax.Chain, state: State) -> list[State]:
        states = self._step(chain.first, state)
        for operator, node in chain.rest:
            going = [state for state in states if not state.failed]
            if operator == "&&":
                states = self.walk(node, going) + [state for state in states if state.failed]
            else:
                states = merge(going + self.walk(node, states))
        return states

    def _pipeline(self, pipeline: syntax.Pipeline, state: State) -> list[State]:
        *feeders, last = pipeline.stages
        if not feeders:
            return [replace(end, failed=False) for end in self._step(last, state)]
        stdin = state.stdin
        for stage in feeders:
            stdin = self.subshell(stage, replace(state, stdin=stdin, output="")).output or ""
        return [replace(self.subshell(last, replace(state, stdin=stdin)), stdin=state.stdin)]

    def _substitute(self, substitution: syntax.Substitution, state: State) -> str:
        output = self.subshell(substitution.script, replace(state, output="")).output or ""
        if substitution.kind == "$":
            return output.rstrip("\n")
        path = f"/dev/fd/{63 + len(self.pipes) % 64}"
        self.pipes[path] = output
        return path


def unredirect(ends: list[State], inside: State, outside: State) -> list[State]:
    """Gives the shell its own input and output back."""
    if inside is outside:
        return ends
    diverted = inside.output is None
    return [
        replace(end, stdin=outside.stdin, output=outside.output if diverted else end.output) for end in ends
    ]
