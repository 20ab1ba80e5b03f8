"""`goaltui explain`: the shell policy's verdict, without running anything."""

import json
import os
import sys
from pathlib import Path

import click

from goaltui.cli.common import existing_store
from goaltui.config import Config
from goaltui.guard.safety.kills import Process, processes_outside
from goaltui.guard.safety.policy import Policy
from goaltui.guard.shell.dialect import dialect_of

_BAD_LINE = 'This line is not a JSON object with a "command" string, such as {"command": "ls"}.'


@click.command()
@click.option(
    "--project",
    type=click.Path(path_type=Path),
    default=".",
    metavar="DIR",
    help="The project that the command would run in. It need not exist. [default: this folder]",
)
@click.option(
    "--shell", metavar="NAME", help="The shell that it is written for, such as zsh or pwsh. [default: $SHELL]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@click.argument("command")
def explain(project: Path, shell: str | None, as_json: bool, command: str) -> None:
    """Say whether a shell command would be allowed during a goal, without running it.

    Quote COMMAND as one argument. With -, read {"command": ...} lines and write a JSON verdict for each.
    """
    project = project.expanduser().resolve()
    if shell and not dialect_of(shell):
        raise click.BadParameter(
            "only sh, bash and their like, zsh and PowerShell can be read", param_hint="--shell"
        )
    with existing_store() as store:
        options = Config(store).options(str(project))
    policy = Policy.for_project(project, allow_write=options.allow_write, allow=options.allow)

    def refusal(text: str) -> str:
        return policy.check_command(text, project, shell or _default_shell(), _other_processes).refusal

    if command != "-":
        click.echo(_as_json(refusal(command)) if as_json else refusal(command) or "Allowed.")
        return
    for line in sys.stdin.buffer:
        if line.strip():
            text = _command_in(line)
            click.echo(_as_json(_BAD_LINE if text is None else refusal(text)))


def _default_shell() -> str:
    """Give `$SHELL` or, where that is unset or is fish, the shell that OpenCode falls back to."""
    shell = os.environ.get("SHELL", "")
    return shell if dialect_of(shell) else {"darwin": "zsh", "win32": "powershell"}.get(sys.platform, "sh")


def _other_processes() -> list[Process]:
    """List what runs now. This command is left out, as its own arguments would fit any pattern in them."""
    return [process for process in processes_outside((), 0) if " explain " not in process.command_line]


def _command_in(line: bytes) -> str | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    command = record.get("command") if isinstance(record, dict) else None
    return command if isinstance(command, str) else None


def _as_json(reason: str) -> str:
    return json.dumps({"verdict": "deny" if reason else "allow", "reason": reason or "No rule denies it."})
