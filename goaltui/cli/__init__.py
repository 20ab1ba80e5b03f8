"""The command line. Each command's module is imported only when that command runs."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from goaltui.errors import GoaltuiError
from goaltui.text import plain

# The module of each command, and its line in the help.
COMMANDS = {
    "install": ("setup", "Put the bridge, agents and commands into OpenCode."),
    "uninstall": ("setup", "Take them out again."),
    "doctor": ("setup", "Check the set-up, and name the fix for each fault."),
    "demo": ("demo", "Watch a scripted night. Needs no OpenCode."),
    "guard": ("guard", ""),
    "start": ("start", "Start or queue a goal in this folder."),
    "status": ("status", "Show what each goal is doing."),
    "pause": ("steering", "Stop waking the model."),
    "resume": ("steering", "Continue, with a further allowance if you give one."),
    "amend": ("amend", "Change a goal's objective, rules, caps or model."),
    "retry": ("steering", "Open a new phase of a stalled or completed goal."),
    "clear": ("steering", "Drop a goal."),
    "log": ("log", "Print the guard's decisions."),
    "report": ("report", "Tell what happened, in Markdown."),
    "diff": ("checkpoints", "Print what a goal changed."),
    "checkpoints": ("checkpoints", "List a goal's checkpoints."),
    "restore": ("checkpoints", "Put the project's files back as a checkpoint has them."),
    "commit": ("landing", "Commit a goal's own changes, and nothing else."),
    "merge": ("landing", "Check a worktree goal's changes, and land them on your branch."),
    "prune": ("checkpoints", "Remove old goals, with their logs and checkpoints."),
    "explain": ("explain", "Say whether a shell command would be allowed."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # The garbage collector finds nothing among freshly imported modules, so it is kept off them.
        gc.disable()
        try:
            command: click.Command = getattr(import_module(f"{__name__}.{COMMANDS[cmd_name][0]}"), cmd_name)
        finally:
            gc.freeze()
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items() if summary])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A pipe on Windows can't take every character.
        try:
            return super().invoke(ctx)
        except GoaltuiError as error:
            raise click.ClickException(plain(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="goaltui", message="goaltui %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Keep OpenCode working on a goal overnight, and accept "done" only on proof.

    Without a command, open the dashboard. An ID is a goal's id, the start of one, or a session's id. Leave it
    out where only one goal fits.
    """
    if context.invoked_subcommand is None:
        from goaltui.dashboard.launch import run

        run()
