"""The Linux sandbox. Its Python runs under `python -IS`, and so uses the standard library alone.

The host starts a *launcher* in place of the shell. That is `launch.sh` and then `follow.sh`, because a new
Python would take longer than most commands. It asks the goal's *keeper* to start the real shell under
Landlock's rules, passes signals on, and ends as the shell ends. Only processes under the very same rules can
see each other's ports, which is why one keeper starts them all.

The two talk in lines, and the keeper reads all else from the launcher's folder in /proc:

    launcher, in `requests`     keeper, in the launcher's descriptor 4
    PID read                    an empty line, once it has the command, variables, folder and output
    PID start                   the shell's pid, or 0 and why there is none
    PID SIGTERM (or another)
                                the shell's exit code, or minus the signal that ended it
"""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# The variable that marks the guard's own runs. It finds their processes after they have left the group.
RUN_MARK = "GOALTUI_RUN"
CANNOT_RUN = 125  # A launcher's exit code when the sandbox fails.
_HERE = Path(__file__).parent


def launcher_script(folder: Path, shell: str, places: Sequence[str], variables: Mapping[str, str]) -> str:
    """Returns the text of a launcher that has the keeper in `folder` run `shell`, with more variables."""
    settings = {"shell": shell, "places": places, "variables": variables}
    values = {
        "PATH": os.pathsep.join((os.defpath, *os.get_exec_path())),  # The real shell gets the original.
        "folder": folder,
        "follow": _HERE / "follow.sh",
        "cannot_run": CANNOT_RUN,
    }
    return (
        "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())
        + f"start_keeper() {{ unset {RUN_MARK}; {shlex.join(program('keeper', str(folder)))}; }}\n"
        + f". {shlex.quote(str(_HERE / 'launch.sh'))}\n"
        + f"# {json.dumps(settings)}\n"
    )


def settings_in(launcher: Path) -> Any:
    """Returns what a launcher's last line tells the keeper."""
    return json.loads(launcher.read_bytes().splitlines()[-1].removeprefix(b"#"))


def program(module: str, *arguments: str) -> list[str]:
    """Returns the command that runs a module of this package where no packages are known."""
    path = f"import sys; sys.path.append({str(_HERE.parents[3])!r})"
    return [sys.executable, "-IS", "-c", f"{path}; from {__name__}.{module} import main; main()", *arguments]
