"""The Linux sandbox: small programs that run under `python -IS`, and so use the standard library alone.

The host starts a *launcher* in place of the shell. It hands its streams, folder and variables to a *keeper*,
which lives under Landlock's rules and starts the real shell. Only processes under the very same rules can
see each other's ports, which is why one keeper starts them all.

Rules can never be widened, so each set of writable places has a keeper of its own. All of those descend from
the goal's first keeper, whose one rule is that no signal leaves it. So a server that was started before a
change to `allowWrite` can still be stopped after it.
"""

import sys

# The variable that marks the guard's own runs. It finds their processes after they have left the group.
RUN_MARK = "GOALTUI_RUN"
CANNOT_RUN = 125  # A launcher's exit code when the sandbox fails.


def importing(module: str) -> str:
    """Returns the code that imports a module of this package where no packages are known."""
    return f"import sys; sys.path.append({__file__.rsplit('/', 5)[0]!r}); from {__name__} import {module}"


def program(function: str, *arguments: str) -> list[str]:
    """Returns the command that runs a function of `keeper`."""
    return [sys.executable, "-IS", "-c", f"{importing('keeper')}; keeper.{function}()", *arguments]
