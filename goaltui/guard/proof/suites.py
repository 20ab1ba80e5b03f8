"""Finds the tests in a source file by their declarations and indentation, which works in every language."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from goaltui.guard.proof import idioms
from goaltui.guard.proof.idioms import count_assertions, essence, is_test_file

_CONDITION = re.compile(r"(?:if|unless|while|def)\b")


@dataclass(eq=False)
class Case:
    path: str
    name: str
    heading: list[str]  # Its attributes, and those of the classes and groups around it.
    attributes: list[str]
    lines: list[str] = field(default_factory=list)

    @cached_property
    def assertions(self) -> int:
        return count_assertions([line.replace(self.name, "") for line in self.lines])

    @cached_property
    def skips(self) -> int:
        conditions = sum(bool(_CONDITION.match(line)) for line in self.heading)
        return conditions + len(idioms.SKIP.findall("\n".join(self.heading + self.lines)))

    @cached_property
    def opening(self) -> str:
        """The line that declares it, apart from the name."""
        return essence([self.lines[0].replace(self.name, "", 1)])

    @cached_property
    def essence(self) -> str:
        return essence([*self.attributes, self.lines[0].replace(self.name, "", 1), *self.lines[1:]])


class Suite:
    """One file: its tests, the imports that it uses, and the rest as `scaffold`. Lines are stripped."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.is_all_tests = is_test_file(path) or not path.endswith(".rs")  # Rust keeps them among the code.
        self.skips_all = len(idioms.SKIP_ALL.findall(text))
        comments = (
            idioms.HASH_COMMENTS if path.endswith((".py", ".rb", ".sh", ".exs")) else idioms.SLASH_COMMENTS
        )
        code = comments.sub("", text)
        body = idioms.IMPORT.sub("", code)
        self.words = set(re.findall(r"\w+", body))
        self.imports = {name: source for name, source in idioms.imports_in(code) if name in self.words}
        self.cases: list[Case] = []
        self.scaffold: list[str] = []
        self.members: dict[str, list[list[str]]] = defaultdict(list)  # The scaffold, by the line above it.
        self._read(body)

    @property
    def asserts(self) -> bool:
        """Whether a test in it can fail."""
        in_scaffold = self.is_all_tests and count_assertions(self.scaffold)
        return bool(in_scaffold) or any(case.assertions for case in self.cases)

    def _read(self, code: str) -> None:
        around: list[tuple[int, list[str]]] = []
        attributes: list[str] = []
        case, depth = None, 0
        for raw in filter(str.strip, code.split("\n")):
            line, indent = raw.strip(), len(raw) - len(raw.lstrip())
            continues = indent > depth or (indent == depth and (line[0] in "{})]" or line == "end"))
            if case and continues:
                case.lines.append(line)
            elif attributes and continues:
                attributes.append(line)
            elif idioms.ATTRIBUTE.match(line) and not (
                idioms.TEST_ATTRIBUTE.match(line) and line.endswith(("{", "}"))
            ):
                case, depth = None, indent
                attributes.append(line)
            else:
                around = [block for block in around if block[0] < indent]
                case, depth = None, indent
                if name := idioms.declared_test(line, attributes):
                    heading = [each for _, block in around for each in block] + attributes
                    case = Case(self.path, name, heading, attributes, [line])
                    self._add(case, shadows=not around and self.path.endswith(".py"))
                else:
                    self.members[around[-1][1][-1] if around else ""].append([*attributes, line])
                    around.append((indent, [*attributes, line]))
                    self.scaffold += [*attributes, idioms.GROUP_NAME.sub("", line)]
                attributes = []

    def _add(self, case: Case, *, shadows: bool) -> None:
        if shadows:  # Python keeps only the last function of a name.
            self.cases = [
                each for each in self.cases if each.name != case.name or each.heading != each.attributes
            ]
        self.cases.append(case)
