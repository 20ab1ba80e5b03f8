"""One pass over one command: follows each simple command to what it touches."""

from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.safety.actions import RUNS_DOWNLOAD, Denied, Effect, Run, RunShell, Touch
from goaltui.guard.safety.builtins import BUILTINS, enter
from goaltui.guard.safety.disk import Disk
from goaltui.guard.safety.outputs import output_of
from goaltui.guard.safety.path_policy import Boundary
from goaltui.guard.safety.program_effects import actions_of
from goaltui.guard.safety.state import State
from goaltui.guard.safety.values import DOWNLOADED, UNKNOWN
from goaltui.guard.safety.walker import Walker, unredirect
from goaltui.guard.shell.commands import DECLARERS
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.syntax import Assignment, Command, Node, Redirect, Variable
from goaltui.guard.shell.wrappers import Peeled, peel, program_name

_MAKE_NO_FOLDERS = frozenset({"cat", "echo", "grep", "ls", "printf", "pwd", "rm"})


class Analysis(Walker):
    """Raises `Denied` at the first thing that is not allowed, and `Unparsable` when its budget is spent."""

    def __init__(self, boundary: Boundary) -> None:
        super().__init__()
        self.disk = Disk(boundary, self.budget)

    def command(self, command: Command, state: State) -> list[State]:
        argv = self.expander.fields(command.words, state)
        if argv[:1] == [":"]:
            state = self._apply_defaults(command, state)
        inside = assigned = self.redirect(command.redirects, state)
        for assignment in command.assignments:
            assigned = self._assign(assignment, assigned)
        ends = self._call(argv, assigned)
        if command.assignments and argv and argv[0] not in DECLARERS:  # They were for this command only.
            before = {each.name: state.variables.get(each.name, (UNKNOWN,)) for each in command.assignments}
            ends = [end.assign_all(before) for end in ends]
        return unredirect(ends, inside, state)

    def redirect(self, redirects: Sequence[Redirect], state: State) -> State:
        for redirect in redirects:
            operator, target = redirect.operator, self.expander.text(redirect.target, state)
            if operator in ("<<", "<<<"):
                state = replace(state, stdin=target)
            elif operator == "<":
                state = replace(state, stdin=self.pipes.get(target, UNKNOWN))
            elif operator != "<&":
                if operator != ">&" or target.rstrip("-0123456789"):
                    self.disk.touch(Touch(Effect.WRITE, target), state.directory)
                if redirect.descriptor in ("", "1") and state.output is not None:
                    state = replace(state, output=None)
        return state

    def _apply_defaults(self, command: Command, state: State) -> State:
        """The idiom `: "${NAME:=default}"`."""
        for word in command.words:
            if isinstance(part := word.parts[0], Variable) and part.operator in ("=", ":="):
                state = self._assign(Assignment(part.name, (word,)), state)
        return state

    def _assign(self, assignment: Assignment, state: State) -> State:
        if len(assignment.values) == 1:
            values = [self.expander.text(assignment.values[0], state)]
        else:
            values = self.expander.fields(assignment.values, state)
        earlier = state.variables.get(assignment.name, ()) if assignment.append else ()
        self.budget.spend(5 + (len(state.variables) + len(earlier)) // 16)
        return state.assign(assignment.name, *earlier, *values)

    def _call(self, argv: Sequence[str], state: State) -> list[State]:
        if not argv:
            return [state]
        option_letters = sum(min(len(word), 32) for word in argv if word.startswith("-"))
        self.budget.spend(len(argv) + option_letters // 2 + (sum(map(len, argv)) + len(state.stdin)) // 64)
        if body := state.functions.get(argv[0]):
            return self._function(body, argv, state)
        peeled = peel(argv)
        self.budget.spend(len(peeled.wrappers) * len(argv) // 4)
        program, *words = peeled.argv
        if program.startswith((DOWNLOADED, "http://", "https://")):
            raise Denied(RUNS_DOWNLOAD)
        if program == "eval":
            with self.budget.deeper():
                return self.walk(parse(" ".join(words), self.budget), [state])
        if builtin := BUILTINS.get(program):
            ends = builtin(words, state)
            if ends[0].directory != state.directory and self.disk.lacks_folder(ends[0].directory):
                ends.append(replace(state, failed=True))  # What follows a `;` runs in the old folder.
            return ends
        output = self._program(program_name(program), words, self._inside_wrappers(peeled, state))
        return [state.printing(output)]

    def _function(self, body: Node, argv: Sequence[str], state: State) -> list[State]:
        """Hiding the function from itself ends recursion."""
        others = {name: other for name, other in state.functions.items() if name != argv[0]}
        with self.budget.deeper():
            ends = self.walk(body, [replace(state.assign("@", *argv[1:]), functions=others)])
        arguments = state.variables.get("@", (UNKNOWN,))
        return [replace(end.assign("@", *arguments), functions=state.functions, left=False) for end in ends]

    def _inside_wrappers(self, peeled: Peeled, state: State) -> State:
        if peeled.directories:
            state = enter(state, *peeled.directories)
        if peeled.environment:
            pairs = (word.partition("=") for word in peeled.environment)
            state = state.assign_all({name: (value,) for name, _, value in pairs})
        return state

    def _program(self, name: str, words: Sequence[str], state: State) -> str:
        """Gives what it prints, if anything reads that."""
        self.disk.untouched &= name in _MAKE_NO_FOLDERS
        inside = replace(state, output="") if state.output else state
        printed: list[str | None] = []
        for action in actions_of(name, words, state, self.pipes, self.budget):
            self.budget.spend(10)
            match action:
                case Touch():
                    self.disk.touch(action, state.directory)
                case Run():
                    with self.budget.deeper():
                        printed.append(self._call(action.argv, replace(inside, stdin=UNKNOWN))[0].output)
                case RunShell():
                    zero, *arguments = action.arguments or ("sh",)
                    shell = enter(inside, action.directory).assign("0", zero).assign("@", *arguments)
                    printed.append(self.subshell(parse(action.code, self.budget), shell).output)
        if state.output is None:
            return ""
        output = "".join(filter(None, printed)) or output_of(name, words, state)
        self.budget.spend(len(output) // 64)
        return output
