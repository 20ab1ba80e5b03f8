from goaltui.opencode.bridge import wire


def test_a_workdir_of_an_unknown_user_is_a_plain_name():
    call = {
        "messageID": "m",
        "id": "c",
        "tool": "shell",
        "input": {"command": "ls", "workdir": "~nosuchuser"},
    }
    assert wire.tool_use(call, "/project").directory == "/project/~nosuchuser"
