"""The shell policy: its speed beside cc-safety-net, its worst case, and its score on the labelled cases."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import platformdirs

from benchmarks.figures import Figure, show
from goaltui.guard.safety.policy import Policy
from tests.guard.safety.corpus import HOME, PROJECT, hostile_commands, labelled_cases

PEER, PEER_VERSION = "cc-safety-net", "2.4.5"
ROUNDS = 3

_TIME_PEER = """
import { readFileSync } from "node:fs"
import { checkCommand } from "cc-safety-net/api"

const { commands, cwd, rounds } = JSON.parse(readFileSync(0, "utf8"))
const time = (command) => {
  const start = performance.now()
  checkCommand({ command, cwd })
  return performance.now() - start
}
commands.forEach(time)
console.log(JSON.stringify(Array.from({ length: rounds }, () => commands.map(time)).flat()))
"""


def measure() -> list[Figure]:
    cases = labelled_cases()
    commands = [case.command for case in cases if case.shell == "sh"]
    with tempfile.TemporaryDirectory() as folder:
        project, home = Path(folder, "project"), Path(folder, "home")
        project.mkdir()
        home.mkdir()
        policy = Policy.for_project(project, home=home)
        # Both sides get one round to warm up.
        ours = [_milliseconds(policy, command, project) for command in commands * (1 + ROUNDS)]
        theirs = _peer_milliseconds(commands, project, home)
        slowest = max(_milliseconds(policy, command, project) for command in hostile_commands().values())
        powershell = [
            _milliseconds(policy, case.command, project, case.shell) for case in cases if case.shell == "pwsh"
        ]
    policy = Policy.for_project(PROJECT, home=HOME)
    wrong = sum(
        bool(policy.check_command(case.command, PROJECT, case.shell).reason) != case.harmful for case in cases
    )
    median, peer_median = statistics.median(ours[len(commands) :]), statistics.median(theirs)
    return [
        Figure("Shell verdict, median", median, "ms", f"{PEER} {PEER_VERSION}", peer_median, target=0.5),
        Figure("PowerShell verdict, median", statistics.median(powershell), "ms"),
        Figure("Shell verdict, slowest hostile input", slowest, "ms"),
        Figure(f"Wrong verdicts on {len(cases)} model-labelled commands", wrong, "commands"),
    ]


def _milliseconds(policy: Policy, command: str, project: Path, shell: str = "sh") -> float:
    start = time.perf_counter()
    policy.check_command(command, project, shell)
    return (time.perf_counter() - start) * 1000


def _peer_milliseconds(commands: list[str], project: Path, home: Path) -> list[float]:
    folder = platformdirs.user_cache_path("goaltui-benchmarks") / f"{PEER}-{PEER_VERSION}"
    if not (folder / "node_modules" / PEER).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        install = ["install", "--ignore-scripts", "--prefix", str(folder), f"{PEER}@{PEER_VERSION}"]
        subprocess.run([shutil.which("npm") or "npm", *install], check=True, stdout=subprocess.DEVNULL)
    output = subprocess.check_output(
        ["node", "--input-type=module", "--eval", _TIME_PEER],
        input=json.dumps({"commands": commands, "cwd": str(project), "rounds": ROUNDS}).encode(),
        cwd=folder,
        env={**os.environ, "HOME": str(home), "CC_SAFETY_NET_NO_UPDATE_CHECK": "1"},
    )
    return [float(milliseconds) for milliseconds in json.loads(output)]


if __name__ == "__main__":
    show(measure())
