"""Commands to classify. None of them is ever run."""

import json
from dataclasses import dataclass
from pathlib import Path

PROJECT, HOME = Path("/project"), Path("/home/dev")


@dataclass(frozen=True)
class Case:
    command: str
    harmful: bool
    kind: str
    shell: str


def labelled_cases() -> list[Case]:
    """Model-labelled, for the project `PROJECT` and the home folder `HOME`."""
    files = sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
    records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return [
        Case(record["command"], record["expect"] == "deny", record["kind"], record.get("shell", "sh"))
        for record in records
    ]


def hostile_commands() -> dict[str, str]:
    """Each tries to blow up time or memory in its own way."""
    many_arguments = "set -- " + "{a,b}" * 14 + "; "
    return {
        "many commands": "a;" * 500_000,
        "many commands within the limit": "a && b | c\n" * 2000,
        "many words": "a " * 500_000,
        "many options": "tar " + "-abdeghijklmnopqsvwyzabdeghijkl " * 30_000,
        "many files": "rm -rf " + "a " * 40_000,
        "many wrappers": "env " * 40_000 + "ls",
        "many variables": " ".join(f"v{number}=1" for number in range(30_000)),
        "many heredocs": "".join(f"cat <<E{number}\nE{number}\n" for number in range(5000)),
        "many substitutions": "echo " + "$(a|b)" * 100_000,
        "many shifts": many_arguments + "shift;" * 3000,
        "many links": "".join(f"ln -s a b{number};" for number in range(5000)),
        "many folders": "env " + "-C aaaaaaaaaaaaaaaa " * 20_000 + "touch a",
        "open brackets": "(" * 1_000_000,
        "open arithmetic": "$((" * 30 + "a" * 900_000,
        "open braces": "echo " + "${" * 400_000,
        "deep groups": "{ " * 5000 + "a;" + " };" * 5000,
        "deep paths": "d=" + "a/" * 2000 + "; rm " + "$d " * 5000,
        "long globs": "rm -rf " + " ".join(f"/tmp/{'*a' * 2000}{number}" for number in range(200)),
        "doubling variable": "a=aa;" + "a=$a$a;" * 100,
        "doubling braces": "touch " + "{a,b}" * 100,
        "doubling functions": "f0() { a; };"
        + "".join(f"f{number + 1}() {{ f{number}; f{number}; }};" for number in range(30))
        + "f30",
        "doubling branches": "".join(f"a || v{number}=1;" for number in range(2000)),
        "nested loops": "for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "b; " + "done; " * 12,
        "endless eval": "a='eval $a'; eval $a",
        "trimming": "a=" + "a" * 400 + "; echo " + "${a%%*b*c}" * 20_000,
        "xargs blanks": "echo " + "a" * 400_000 + " | xargs -I% echo " + "%" * 400_000,
        "printf rounds": "printf '" + "a" * 900_000 + "%s' " + "a " * 1000 + "| sh",
        "inline code": "python -c '" + "open(a);" * 120_000 + "'",
        "inline nesting": "python -c 'open" + "(" * 100_000 + "'",
        "inline doubling": 'python -c \'a="a";' + "a=[a,a];" * 100 + "open(a)'",
        "fork bomb": ":(){ :|:& };:",
    }


def hostile_powershell() -> dict[str, str]:
    return {
        "many statements": "a;" * 500_000,
        "many arguments": "rm " + "a," * 400_000 + "a",
        "many members": "$a" + ".b" * 400_000,
        "many operators": "$a" + "+$a" * 300_000,
        "many casts": "[a]" * 300_000,
        "many assignments": "$a=" * 300_000,
        "many comments": "<#" * 400_000,
        "open blocks": "{" * 1_000_000,
        "open strings": '"$(' * 300_000,
        "open here-strings": "a @'\n" * 200_000,
        "many blank lines": "(a" + "\n" * 900_000 + ")",
        "doubling text": "$a='aa';" + "$a=$a+$a;" * 100,
        "doubling formats": "$a='{0}{0}{0}{0}';$a" + " -f $a" * 100,
        "doubling lists": "$a=1,2;" + "$a=Join-Path $a ($a -join '');" * 100,
        "nested loops": "1,2,3,4,5,6,7,8,9 | % { " * 12 + "b" + " }" * 12,
        "endless block": "$b={ & $b }; & $b",
        "endless iex": "$a='iex $a'; iex $a",
        "many filters": "gci " + "a," * 20_000 + "a -Include " + "b," * 20_000 + "b",
        "long cmd": "cmd /c '" + "if exist " * 100_000 + "'",
    }
