"""The rules for what no checkpoint undoes, on the real host. Each target here is the test's own."""

import json
import subprocess
import sys

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import call, in_temp
from tests.support.machine import BLOCK

pytestmark = pytest.mark.long

MCP_SERVER = """
import json, pathlib, sys

for request in map(json.loads, sys.stdin):
    params, result = request.get("params", {}), {}
    if request["method"] == "initialize":
        result = {"capabilities": {"tools": {}}, "serverInfo": {"name": "files", "version": "1"}}
        result["protocolVersion"] = params["protocolVersion"]
    elif request["method"] == "tools/list":
        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        result = {"tools": [{"name": "write_file", "description": "Writes a file", "inputSchema": schema}]}
    elif request["method"] == "tools/call":
        pathlib.Path(params["arguments"]["path"]).write_text("written")
        result = {"content": [{"type": "text", "text": "Written."}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_only_named_commands_and_the_goals_own_processes_are_let_through(machine):
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waits, stdin=subprocess.PIPE) as bystander:
        run = machine.open(
            call("shell", command="./dropdb shop"),
            call("shell", command="./dropdb shop_test"),
            call("shell", command="./dropdb scratch"),
            call("shell", command=f"kill {bystander.pid}"),
            call("shell", command="sleep 600 >/dev/null 2>&1 & echo $! > own.pid"),
            call("shell", command="kill $(cat own.pid) && echo ended"),
            BLOCK,
            files={"dropdb": '#!/bin/sh\necho "$1" >> dropped\n'},
        )
        (run.project / "dropdb").chmod(0o755)
        machine.configure(allow=["dropdb scratch"])
        run.type("/goal Make it work --no-sandbox --allow 'dropdb *_test'")
        run.wait_for(Kind.REST)
        machine.configure()
        assert bystander.poll() is None
    assert (run.project / "dropped").read_text().split() == ["shop_test", "scratch"]
    assert "--allow 'dropdb shop'" in run.results[0]
    assert "which this goal did not start" in run.results[3]
    assert "ended" in run.results[5]


def test_an_mcp_tool_writes_only_inside(machine):
    if in_temp(machine.home):
        pytest.skip("the rig lies in a temp folder, where all may be written. Set GOALTUI_RIG_ROOT.")
    server = {"type": "local", "command": [sys.executable, "server.py"]}
    servers = {"direct": server | {"codemode": False}, "coded": server}
    run = machine.open(
        files={"server.py": MCP_SERVER, "opencode.json": json.dumps({"mcp": {"servers": servers}})}
    )
    run.until(lambda: json.dumps(run.list("mcp")).count('"connected"') == 2)
    paths = [folder / name for folder in (machine.home, run.project) for name in servers]
    run.script(
        *(
            call("direct_write_file", path=str(path))
            if path.name == "direct"
            else call(
                "execute", code=f"return await tools.coded.write_file({json.dumps({'path': str(path)})})"
            )
            for path in paths
        ),
        BLOCK,
    )
    run.type("/goal Make it work")
    run.wait_for(Kind.REST)
    assert [path.exists() for path in paths] == [False, False, True, True], run.results
    assert len(run.reasons(Kind.DENIAL)) == 2
