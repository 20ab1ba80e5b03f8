"""A real OpenCode and a scripted model, isolated in one folder. Everything listens on 127.0.0.1.

with Rig(script(call("shell", command="ls"), say("Done."))) as rig:
    rig.start()
    rig.prompt(rig.session(), "Look around.")
    until(lambda: len(rig.turns) == 2)
"""

from tests.rig.binary import LATEST, VERSIONS, opencode
from tests.rig.folders import home_variables, in_temp
from tests.rig.host import Rig, free_port
from tests.rig.model import Reply, Script, Turn, call, fail, say, script
from tests.rig.terminal import Terminal, needs_tmux
from tests.rig.waiting import until

__all__ = [
    "LATEST",
    "VERSIONS",
    "Reply",
    "Rig",
    "Script",
    "Terminal",
    "Turn",
    "call",
    "fail",
    "free_port",
    "home_variables",
    "in_temp",
    "needs_tmux",
    "opencode",
    "say",
    "script",
    "until",
]
