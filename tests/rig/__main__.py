"""`python -m tests.rig` fetches each supported OpenCode."""

import subprocess
import sys

from tests.rig.binary import VERSIONS, opencode

try:
    for version in VERSIONS:
        print(f"OpenCode {version}: {opencode(version)}")
except (RuntimeError, subprocess.CalledProcessError) as error:
    sys.exit(str(error))
