"""Walks a command once, and follows each simple command in it to what it touches.

Every branch is walked, in each state that the shell may be in. After `&&`, the command before is taken to
have succeeded unless it can't have.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from goaltui.guard.safety.builtins import BUILTINS, enter
from goaltui.guard.safety.denials import ASK_USER, NeedsPermit, runs_download
from goaltui.guard.safety.disk_view import DiskView
from goaltui.guard.safety.expansion import Expander
from goaltui.guard.safety.kills import Outsiders, check_kill
from goaltui.guard.safety.outputs import output_of
from goaltui.guard.safety.path_policy import PathPolicy
from goaltui.guard.safety.permits import pattern_for, permits
from goaltui.guard.safety.placeholders import DOWNLOADED, UNKNOWN, is_unknown, items, join
from goaltui.guard.safety.powershell.cmdlets import as_sh_commands
from goaltui.guard.safety.powershell.shells import in_dialect
from goaltui.guard.safety.program_effects import actions_of
from goaltui.guard.safety.shell_state import ShellState, merge
from goaltui.guard.safety.touches import Access, Harm, Kill, RunProgram, RunShell, Touch, Wholesale
from goaltui.guard.shell import syntax
from goaltui.guard.shell.command_reader import DECLARERS
from goaltui.guard.shell.dialect import Dialect
from goaltui.guard.shell.parser import parse
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.shell.syntax import Assignment, Command, Node, Redirect, Variable
from goaltui.guard.shell.wrappers import Peeled, peel, program_name

_MAKE_NO_FOLDERS = frozenset({"cat", "echo", "grep", "ls", "printf", "pwd", "rm"})


class Analysis:
    """One walk. It raises `Denied` at the first harm, and `Unparsable` when its budget is spent."""

    def __init__(self, paths: PathPolicy, allow: Sequence[str], outsiders: Outsiders | None) -> None:
        self.budget = StepBudget(steps=400_000)
        self.disk = DiskView(paths, self.budget)
        self.expander = Expander(self.budget, self._substitute)
        self.pipes: dict[str, str] = {}
        self.blocks: dict[str, Node] = {}
        """PowerShell's script blocks, by their text."""
        self.wholesale: tuple[Wholesale, NeedsPermit] | None = None
        """What git would discard, and the denial that stands unless a checkpoint holds all of it."""
        self._allow = allow
        self._outsiders = outsiders and cache(outsiders)

    def subshell(self, node: Node, state: ShellState) -> ShellState:
        """Runs `node` and then its traps. Only the output reaches the shell outside."""
        with self.budget.deeper():
            ends = self._walk(node, [replace(state, traps=()) if state.traps else state])
            for end in ends:
                for trap in end.traps:
                    self.subshell(parse(trap, self.budget, end.dialect), end)
        return state if state.output is None else replace(state, output=ends[0].output)

    def _walk(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        if len(states) == 1:
            return self._step(node, states[0])
        return merge([after for state in states for after in self._step(node, state)])

    def _step(self, node: Node, state: ShellState) -> list[ShellState]:
        # A step may copy or compare the state, so a big one costs more.
        lists = (state.variables, state.variables.get("@", ()), state.functions, state.pushed, state.traps)
        size = sum(map(len, lists))
        self.budget.spend(10 + size // 16 + (len(state.output or "") + len(state.directory)) // 1024)
        if state.failed or state.exited:
            state = replace(state, failed=False, exited=False)
        states = [state]
        match node:
            case syntax.Command():
                return self._command(node, state)
            case syntax.Script():
                for statement in node.statements:
                    states = self._walk(statement, states)
            case syntax.Chain():
                return self._chain(node, state)
            case syntax.Pipeline():
                return self._pipeline(node, state)
            case syntax.Subshell() | syntax.Background():
                return [self.subshell(node.body, state)]
            case syntax.If():
                ends = []
                for condition, body in node.branches:
                    states = self._walk(condition, states)
                    ends += self._walk(body, [state for state in states if not state.failed])
                return merge(ends + (self._walk(node.otherwise, states) if node.otherwise else states))
            case syntax.While():
                return self._walk(node.body, self._walk(node.condition, states))
            case syntax.For():
                fields = self.expander.fields(node.words, state)
                for value in (item for field in fields for item in items(field) or [""]):
                    states = self._walk(node.body, merge(state.assign(node.name, value) for state in states))
            case syntax.Case():
                self.expander.text(node.subject, state)
                return merge([end for _, body in node.arms for end in self._walk(body, states)] or states)
            case syntax.Function():
                return [replace(state, functions={**state.functions, node.name: node.body})]
            case syntax.Redirected():
                inside = self._redirect(node.redirects, state)
                return _restore_streams(self._step(node.body, inside), inside, state)
        return states

    def _chain(self, chain: syntax.Chain, state: ShellState) -> list[ShellState]:
        states = self._step(chain.first, state)
        for operator, node in chain.rest:
            going = [state for state in states if not state.failed]
            if operator == "&&":
                states = self._walk(node, going) + [state for state in states if state.failed]
            else:
                states = merge(going + self._walk(node, states))
        return states

    def _pipeline(self, pipeline: syntax.Pipeline, state: ShellState) -> list[ShellState]:
        *feeders, last = pipeline.stages
        if not feeders:
            return [replace(end, failed=False) for end in self._step(last, state)]
        stdin = state.stdin
        for stage in feeders:
            stdin = self.subshell(stage, replace(state, stdin=stdin, output="")).output or ""
        if state.dialect is not Dialect.SH:  # zsh and PowerShell run the last stage in the shell itself.
            return [replace(end, stdin=state.stdin) for end in self._step(last, replace(state, stdin=stdin))]
        return [replace(self.subshell(last, replace(state, stdin=stdin)), stdin=state.stdin)]

    def _substitute(self, substitution: syntax.Substitution, state: ShellState) -> str:
        if substitution.kind == "{":
            self.blocks[substitution.text] = substitution.script
            return substitution.text
        output = self.subshell(substitution.script, replace(state, output="")).output or ""
        if substitution.kind == "$":
            return output.rstrip("\n")
        path = f"/dev/fd/{63 + len(self.pipes) % 64}"
        self.pipes[path] = output
        return path

    def _command(self, command: Command, state: ShellState) -> list[ShellState]:
        argv = self.expander.fields(command.words, state)
        if argv[:1] == [":"]:
            state = self._apply_defaults(command, state)
        inside = assigned = self._redirect(command.redirects, state)
        for assignment in command.assignments:
            assigned = self._assign(assignment, assigned)
        call = self._powershell_call if state.dialect is Dialect.POWERSHELL and argv else self._call
        ends = call(argv, assigned)
        if command.assignments and argv and argv[0] not in DECLARERS:  # `A=1 cmd` does not keep A.
            before = {each.name: state.variables.get(each.name, (UNKNOWN,)) for each in command.assignments}
            ends = [end.assign_all(before) for end in ends]
        return _restore_streams(ends, inside, state)

    def _redirect(self, redirects: Sequence[Redirect], state: ShellState) -> ShellState:
        for redirect in redirects:
            operator, target = redirect.operator, self.expander.text(redirect.target, state)
            if operator in ("<<", "<<<"):
                state = replace(state, stdin=target)
            elif operator == "<":
                state = replace(state, stdin=self.pipes.get(target, UNKNOWN))
            elif operator != "<&":
                if operator != ">&" or target.rstrip("-0123456789"):
                    self.disk.touch(Touch(Access.WRITE, target), state.directory)
                if redirect.descriptor in ("", "1") and state.output is not None:
                    state = replace(state, output=None)
        return state

    def _apply_defaults(self, command: Command, state: ShellState) -> ShellState:
        """Carries out the idiom `: "${NAME:=default}"`."""
        for word in command.words:
            if isinstance(part := word.parts[0], Variable) and part.operator in ("=", ":="):
                state = self._assign(Assignment(part.name, (word,)), state)
        return state

    def _assign(self, assignment: Assignment, state: ShellState) -> ShellState:
        if len(assignment.values) == 1:
            values = [self.expander.text(assignment.values[0], state)]
        else:
            values = self.expander.fields(assignment.values, state)
        earlier = state.variables.get(assignment.name, ()) if assignment.append else ()
        self.budget.spend(5 + (len(state.variables) + len(earlier)) // 16)
        if assignment.joins and len(earlier) == 1:
            self.budget.spend(len(earlier[0]) // 64)
            return state.assign(assignment.name, earlier[0] + values[0])
        return state.assign(assignment.name, *earlier, *values)

    def _powershell_call(self, argv: Sequence[str], state: ShellState) -> list[ShellState]:
        self.budget.spend(len(argv) + (sum(map(len, argv)) + len(state.stdin)) // 16)
        if body := state.functions.get(argv[0].lower()):
            return self._function(body, [argv[0].lower(), *argv[1:]], state)
        states = [state]
        for command in as_sh_commands(argv, state):
            # A block gets each piped item as `$_`, and no input of its own.
            stdin = UNKNOWN if command[0] in self.blocks else state.stdin
            states = merge(end for each in states for end in self._call(command, replace(each, stdin=stdin)))
        return [replace(end, stdin=state.stdin) for end in states]

    def _call(self, argv: Sequence[str], state: ShellState) -> list[ShellState]:
        if not argv:
            return [state]
        option_letters = sum(min(len(word), 32) for word in argv if word.startswith("-"))
        self.budget.spend(len(argv) + option_letters // 2 + (sum(map(len, argv)) + len(state.stdin)) // 64)
        functions = self.blocks if state.dialect is Dialect.POWERSHELL else state.functions
        if body := functions.get(argv[0]):
            return self._function(body, argv, state)
        peeled = peel(argv)
        self.budget.spend(len(peeled.wrappers) * len(argv) // 4)
        program, *words = peeled.argv
        if program.startswith((DOWNLOADED, "http://", "https://")):
            raise runs_download()
        if program == "eval":
            with self.budget.deeper():
                return self._walk(parse(" ".join(words), self.budget, state.dialect), [state])
        if builtin := BUILTINS.get(program):
            ends = builtin(words, state)
            if ends[0].directory != state.directory and self.disk.lacks_folder(ends[0].directory):
                ends.append(replace(state, failed=True))  # What follows a `;` runs in the old folder.
            return ends
        output = self._program(program_name(program), words, self._inside_wrappers(peeled, state))
        return [state.printing(output)]

    def _function(self, body: Node, argv: Sequence[str], state: ShellState) -> list[ShellState]:
        """Walks a function's body. The function is hidden from itself, which ends recursion."""
        others = {name: other for name, other in state.functions.items() if name != argv[0]}
        with self.budget.deeper():
            ends = self._walk(body, [replace(state.assign("@", *argv[1:]), functions=others)])
        arguments = state.variables.get("@", (UNKNOWN,))
        return [replace(end.assign("@", *arguments), functions=state.functions, exited=False) for end in ends]

    def _inside_wrappers(self, peeled: Peeled, state: ShellState) -> ShellState:
        if peeled.directories:
            state = enter(state, *peeled.directories)
        if peeled.environment:
            pairs = (word.partition("=") for word in peeled.environment)
            state = state.assign_all({name: (value,) for name, _, value in pairs})
        return state

    def _program(self, name: str, words: Sequence[str], state: ShellState) -> str:
        """Checks what a program does, and gives what it prints if anything reads that."""
        self.disk.no_new_folders &= name in _MAKE_NO_FOLDERS
        inside = replace(state, output="") if state.output else state
        printed: list[str | None] = []
        for action in actions_of(name, words, state, self.pipes, self.budget):
            self.budget.spend(10)
            match action:
                case Touch() | Harm() | Kill():
                    self._check(action, [name, *words], state.directory)
                case RunProgram():
                    with self.budget.deeper():
                        printed.append(self._call(action.argv, replace(inside, stdin=UNKNOWN))[0].output)
                case RunShell():
                    zero, *arguments = action.arguments or ("sh",)
                    shell = enter(inside, action.directory).assign("0", zero).assign("@", *arguments)
                    script = parse(action.code, self.budget, action.dialect)
                    printed.append(self.subshell(script, in_dialect(shell, action.dialect)).output)
        if state.output is None:
            return ""
        output = "".join(filter(None, printed)) or output_of(name, words, state)
        self.budget.spend(len(output) // 64)
        return output

    def _check(self, action: Touch | Harm | Kill, argv: Sequence[str], directory: str) -> None:
        try:
            match action:
                case Touch():
                    self.disk.touch(action, directory)
                case Harm():
                    raise NeedsPermit(action.reason, action.advice)
                case Kill() if self._outsiders:
                    self.budget.spend(2000)
                    check_kill(action, self._outsiders)
        except NeedsPermit as denial:
            self.budget.spend(len(self._allow) * (1 + sum(map(len, argv)) // 16))
            if any(permits(pattern, argv) for pattern in self._allow):
                self.disk.restores_files |= isinstance(action, Touch)
                return
            denial.advice += f" {ASK_USER} The user can permit it with --allow '{pattern_for(argv)}'."
            if not (isinstance(action, Touch) and self._defer_discard(action, directory, denial)):
                raise

    def _defer_discard(self, touch: Touch, directory: str, denial: NeedsPermit) -> bool:
        """Notes a wholesale discard that a checkpoint may make safe, and tells whether this is one."""
        new, (old, _) = touch.wholesale, self.wholesale or (Wholesale(), denial)
        if not new or not self.disk.is_checkpointed(join(directory, touch.path)):
            return False
        if is_unknown(new.commit) or (new.commit and old.commit):
            return False
        flags = old.tracked or new.tracked, old.untracked or new.untracked, old.ignored or new.ignored
        self.wholesale = Wholesale(*flags, old.commit or new.commit), denial
        return True


def _restore_streams(ends: list[ShellState], inside: ShellState, outside: ShellState) -> list[ShellState]:
    """Gives the shell its own input and output back."""
    if inside is outside:
        return ends
    diverted = inside.output is None
    return [
        replace(end, stdin=outside.stdin, output=outside.output if diverted else end.output) for end in ends
    ]
