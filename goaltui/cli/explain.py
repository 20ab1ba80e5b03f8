"""`goaltui explain`: the shell policy's verdict, without running anything."""

import json
import sys
from pathlib import Path

import click

from goaltui.guard.safety.policy import Policy

_BAD_LINE = 'This line is not a JSON object with a "command" string, such as {"command": "ls"}.'


@click.command()
@click.option(
    "--project",
    type=click.Path(path_type=Path),
    default=".",
    metavar="DIR",
    help="The project that the command would run in. It need not exist. [default: this folder]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@click.argument("command")
def explain(project: Path, as_json: bool, command: str) -> None:
    """Say whether a shell command would be allowed during a goal, without running it.

    Quote COMMAND as one argument. With -, read {"command": ...} lines and write a JSON verdict for each.
    """
    project = project.expanduser().resolve()
    policy = Policy.for_project(project)
    if command != "-":
        reason = policy.check_command(command, project).refusal
        click.echo(_as_json(reason) if as_json else reason or "Allowed.")
        return
    for line in sys.stdin.buffer:
        if line.strip():
            text = _command_in(line)
            click.echo(_as_json(_BAD_LINE if text is None else policy.check_command(text, project).refusal))


def _command_in(line: bytes) -> str | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    command = record.get("command") if isinstance(record, dict) else None
    return command if isinstance(command, str) else None


def _as_json(reason: str) -> str:
    return json.dumps({"verdict": "deny" if reason else "allow", "reason": reason or "No rule denies it."})
