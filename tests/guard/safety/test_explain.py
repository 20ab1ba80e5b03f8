import json

from click.testing import CliRunner

from goaltui.cli.explain import explain


def run(*arguments, stdin=None):
    result = CliRunner().invoke(explain, arguments, input=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_it_explains_without_running(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("touch a") == "Allowed.\n"
    assert not (tmp_path / "a").exists()
    assert run("git reset --hard").startswith("Denied: it discards uncommitted work")


def test_the_project_need_not_exist():
    assert json.loads(run("--project", "/nowhere", "--json", "touch /nowhere/a"))["verdict"] == "allow"
    assert json.loads(run("--project", "/nowhere", "--json", "touch ../a"))["verdict"] == "deny"


def test_each_line_gets_a_verdict_even_a_bad_one():
    lines = [
        b'\xef\xbb\xbf{"command": "ls"}',
        b"ls",
        b"[1]",
        b'{"command": 1}',
        b"\xff",
        b"",
        b'{"command": "> /a"}',
    ]
    first, *bad, last = map(json.loads, run("-", stdin=b"\r\n".join(lines)).splitlines())
    assert first["verdict"] == "allow"
    assert [line["verdict"] for line in bad] == ["deny"] * 4
    assert all("not a JSON object" in line["reason"] for line in bad)
    assert "outside the project" in last["reason"]
