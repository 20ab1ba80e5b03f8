"""`goaltui commit`, and reopening what it committed."""

from tests.support.builder import commit, git


def test_a_commit_asks_first_and_takes_an_edited_message(goaltui, builder, monkeypatch):
    commit(builder.project, {"a.txt": "1\n"})
    goal = builder.write(builder.start("Count to two"), **{"a.txt": "2\n"})
    assert "still at work" in goaltui("commit", exits=1).stderr
    builder.complete(goal)

    assert "a.txt: modified" in goaltui("commit", answer="", exits=1).stdout
    assert "message is empty" in goaltui("commit", "--yes", "-m", " ", exits=1).stderr
    assert "has no worktree" in goaltui("merge", exits=1).stderr
    monkeypatch.setattr("click.edit", lambda text, **_: text.replace("two", "2"))
    assert "Committed as" in goaltui("commit", answer="e\ny\n").stdout
    assert git(builder.project, "log", "-1", "--format=%s") == b"Count to 2\n"
    assert "nothing to commit" in goaltui("commit", "--yes").stdout

    assert "without a hint" in goaltui("retry", exits=1).stderr
    assert "phase 2" in goaltui("retry", "--hint", "Go on to three").stdout
