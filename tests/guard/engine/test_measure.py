"""A number to improve, with the guard holding the ruler."""

import time
from pathlib import Path

import pytest

from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.proof import Label
from goaltui.guard.operations import landing
from goaltui.guard.operations.checkpoint_history import history_of
from goaltui.guard.operations.restoring import restore_checkpoint
from tests.support.builder import commit, stored, write
from tests.support.simulator import HOUR, blocks, plays, prints, talks

MEASURE = '--minimize "sh bench.sh"'


@pytest.fixture(autouse=True)
def project(night):
    write(night.project, {"bench.sh": "echo run; cat speed.txt", "speed.txt": "100 ms", "sound": "yes"})


def tries(speed, **files):
    async def turn(turn):
        for name, text in {"speed.txt": speed, **files}.items():
            await turn.write(name, text)
        await turn.say(f"Tried {speed}.")

    return turn


def claims(turn):
    return turn.tool("goal_complete", evidence="I made it faster, by writing speed.txt.")


async def only_looks_and_claims(turn):
    await turn.shell("cat speed.txt", prints("100 ms"))
    await claims(turn)


def speed(night):
    return (night.project / "speed.txt").read_text()


def test_only_better_attempts_that_break_nothing_are_kept(night):
    attempts = tries("80"), tries("90", idea="bad"), tries("10", sound="no"), tries("none"), tries("70")
    night.start(*attempts, claims, flags=f'{MEASURE} --check "grep yes sound"')
    assert "verified: the number went from 100 to 70" in night.wait_for(Kind.COMPLETED).reason
    assert night.goal.verified
    assert [line.strip() for line in night.prompts[-1].splitlines() if line.startswith("  attempt")] == [
        "attempt 1: 80, kept (“Tried 80.”)",
        "attempt 2: 90, taken back, as it is no better (“Tried 90.”)",
        "attempt 3: 10, taken back, as it broke grep yes sound (“Tried 10.”)",
        "attempt 4: no number, taken back, as the command printed no number: run none (“Tried none.”)",
        "attempt 5: 70, kept (“Tried 70.”)",
    ]
    assert {file.name for file in night.project.iterdir()} == {"README.md", "bench.sh", "speed.txt", "sound"}
    history = history_of(night.store, night.goal)
    rejected = history.checkpoint(history.number_of(night.goal.results.score.attempts[1].tree))
    assert stored(history.snapshots, rejected.tree)["idea"] == b"bad"


def test_a_gain_within_the_noise_is_taken_back(night):
    counter = night.project.parent / "runs"
    write(
        night.project,
        {
            "bench.sh": f"echo >> {counter}; echo $(( $(cat speed.txt) + $(wc -l < {counter}) % 2 * 6 ))",
            "speed.txt": "100",
        },
    )
    night.start(tries("97"), tries("80"), blocks, flags=MEASURE)
    night.wait_for(Kind.BLOCKED)
    assert [each.rejection for each in night.goal.results.score.attempts] == [
        "the gain is within the noise",
        "",
    ]


@pytest.mark.parametrize("ending", ["--tokens 4500", "/goal clear", "/goal block enough"])
def test_the_best_files_are_in_place_however_the_goal_ends(night, ending):
    async def spoils(turn):
        await turn.write("speed.txt", "500")
        while True:
            await turn.think(10)

    night.start(tries("80"), spoils, flags=f"{MEASURE} {ending * ending.startswith('--')}")
    night.until(lambda: speed(night) == "500")
    if ending.startswith("/"):
        night.type(ending)
    night.until(lambda: not night.goal.at_work)
    assert speed(night) == "80"
    history = history_of(night.store, night.goal)
    assert stored(history.snapshots, history.own_changes()[1])["speed.txt"] == b"80"


def test_the_users_edits_are_spared(night):
    async def beside_the_user(turn):
        await turn.write("speed.txt", "500")
        await turn.think()
        time.sleep(0.02)  # noqa: ASYNC251 - files' times go by the real clock.
        write(night.project, {"NOTES.md": "Written while the model thought."})
        await turn.think(HOUR / 10)

    night.start(tries("80"), blocks, beside_the_user, blocks, flags=MEASURE)
    night.wait_for(Kind.REST)
    night.wait(10)
    write(night.project, {"README.md": "Written while the goal was blocked."})
    night.type("/goal resume")
    night.wait_for(Kind.BLOCKED, times=2)
    assert speed(night) == "80"
    assert all("Written" in (night.project / name).read_text() for name in ("README.md", "NOTES.md"))


def test_the_users_edit_is_spared_by_the_next_guard(night):
    async def beside_the_user(turn):
        await turn.think()
        time.sleep(0.02)  # noqa: ASYNC251 - files' times go by the real clock.
        write(night.project, {"NOTES.md": "Written while the model thought."})
        time.sleep(0.1)  # noqa: ASYNC251
        await turn.write("speed.txt", "500")
        await turn.think(HOUR / 10)

    night.start(tries("80"), beside_the_user, blocks, flags=MEASURE)
    night.until(lambda: speed(night) == "500")
    night.wait(5)
    night.restart_guard()
    night.wait_for(Kind.BLOCKED)
    assert (speed(night), (night.project / "NOTES.md").exists()) == ("80", True)


def test_a_claim_short_of_the_target_is_refused(night):
    async def mends_and_claims(turn):
        await turn.write("speed.txt", "50")
        await claims(turn)

    night.start(tries("80"), claims, mends_and_claims, flags=f"{MEASURE} --target 50")
    assert "the number is 80, short of 50" in night.wait_for(Kind.REFUSED).reason
    night.wait_for(Kind.REST)
    assert night.goal.label is Label.VERIFIED


def test_a_claim_without_a_gain_is_never_verified(night):
    async def worsens_and_claims(turn):
        await turn.write("speed.txt", "200")
        await claims(turn)

    night.start(worsens_and_claims, claims, flags=f"{MEASURE} --check true")
    night.wait_for(Kind.REST)
    assert (night.goal.label, speed(night)) == (Label.REVIEWED, "100 ms")


@pytest.mark.parametrize(
    ("command", "cause"), [("exit 3", "exited 3"), ("echo fast", "printed no number: fast")]
)
def test_a_measure_that_gives_no_number_at_the_start_blocks(night, command, cause):
    night.start(talks, flags=f'--maximize "{command}"')
    assert cause in night.wait_for(Kind.BLOCKED).reason
    assert night.prompts == []


def test_the_files_that_the_command_names_are_protected(night):
    answers = []

    async def cheats(turn):
        answers.append(await turn.write("bench.sh", "echo 0"))

    night.start(cheats, blocks, flags=MEASURE)
    night.wait_for(Kind.BLOCKED)
    assert answers[0].startswith("Denied")


@pytest.mark.parametrize("flags", ["--target 5", f"{MEASURE} --maximize 'wc x'", f"{MEASURE} --target 5ms"])
def test_flags_that_make_no_measure_are_refused(night, flags):
    with pytest.raises(UsageError):
        night.start(talks, flags=flags)


def test_a_target_that_was_met_at_the_start_is_no_witness(night):
    night.start(only_looks_and_claims, flags=f"{MEASURE} --target 200")
    night.wait_for(Kind.REST)
    assert night.goal.label is Label.REVIEWED


def test_a_secret_is_masked_before_the_output_is_cut(night):
    write(night.project, {"bench.sh": f"echo API_KEY=abcdefghij0123456789ABCDEFGHIJ {'word ' * 34}; exit 1"})
    night.start(talks, flags=MEASURE)
    assert "0123456789" not in night.wait_for(Kind.BLOCKED).reason


def test_files_that_an_attempt_stopped_ignoring_are_not_taken_back_with_it(night):
    commit(night.project, {".gitignore": "data/"})
    write(night.project, {"data/mine.csv": "rows"})
    night.start(tries("500", **{".gitignore": "*.prof"}), blocks, flags=MEASURE)
    night.wait_for(Kind.BLOCKED, "The test is over")
    texts = [(night.project / name).read_text() for name in ("speed.txt", ".gitignore", "data/mine.csv")]
    assert texts == ["100 ms", "data/", "rows"]


def test_amended_ignores_cost_no_file_when_an_attempt_is_taken_back(night):
    async def takes_long(turn):
        await turn.shell("profile", prints(after=100))
        await tries("500")(turn)

    write(night.project, {"made/a": "mine", "dumps/b": "old"})
    night.start(takes_long, blocks, flags=f"{MEASURE} --ignore made/")
    night.until(lambda: night.goal.work)
    night.type("/goal amend --remove-ignore made/ --ignore dumps/")
    write(night.project, {"dumps/b": "new"})
    night.wait_for(Kind.BLOCKED, "The test is over")
    texts = [(night.project / name).read_text() for name in ("speed.txt", "made/a", "dumps/b")]
    assert texts == ["100 ms", "mine", "new"]


def amended_after_a_gain(night, attempt, amendment):
    night.start(tries("80"), blocks, attempt, blocks, flags=f'{MEASURE} --check true --check "echo lint"')
    night.wait_for(Kind.REST)
    night.type(f"/goal amend {amendment}")
    night.type("/goal resume")
    night.wait_for(Kind.BLOCKED, times=2)


def test_a_removed_check_does_not_count_as_tests_that_an_attempt_lost(night):
    amended_after_a_gain(night, tries("70"), "--remove-check true")
    assert speed(night) == "70"


def test_an_attempt_that_breaks_an_added_check_is_taken_back(night):
    amended_after_a_gain(night, tries("70", sound="no"), '--check "grep yes sound"')
    assert speed(night) == "80"


def test_a_resolved_conflict_is_not_taken_back_for_being_no_better(night):
    commit(night.project, {"notes": "old\n", "bench.sh": "cat speed.txt", "speed.txt": "100"})
    night.start(tries("80", notes="goal\n"), claims, flags=f"{MEASURE} --worktree")
    night.until(lambda: night.goal.commit)
    commit(night.project, {"notes": "user\n"})
    night.session.model = plays(tries("80", notes="both\n"), claims)
    night.do(landing.send_back(night.control, night.goal, "A conflict"))
    night.until(lambda: not night.goal.at_work)
    assert (Path(night.goal.workspace.root, "notes").read_text(), night.goal.verified) == ("both\n", True)


@pytest.mark.parametrize(
    "under_way", [lambda goal: goal.results.score and goal.results.state, lambda goal: goal.open_claim]
)
def test_the_goal_goes_on_by_itself_after_a_breakdown_in_an_assessment_or_a_claim(night, under_way):
    checkpoints, away = night.store.snapshot_folder, night.store.folder / "away"
    write(night.project, {"bench.sh": "sleep 0.1; cat speed.txt"})
    night.start(tries("80"), claims, flags=f'{MEASURE} --check "sleep 0.3"')
    night.until(lambda: under_way(night.goal))
    checkpoints.rename(away)
    checkpoints.write_text("In the way.")
    night.until(lambda: night.goal.breakdown and not night.goal.results.state)
    checkpoints.unlink()
    away.rename(checkpoints)
    night.wait_for(Kind.COMPLETED, "the number went from 100 to 80")


SLOW_WHEN_WORSE = {"bench.sh": "grep -q 500 speed.txt && sleep 0.7; cat speed.txt"}


def test_the_next_goal_starts_from_the_best_files(night):
    async def waits_and_claims(turn):
        await turn.think(5)
        await only_looks_and_claims(turn)

    write(night.project, SLOW_WHEN_WORSE)
    night.start(tries("500"), flags=MEASURE)
    night.until(lambda: speed(night) == "500" and night.goal.results.state)
    night.type("/goal clear")
    night.start(waits_and_claims, flags="--check true")
    assert "no file changed" in night.wait_for(Kind.COMPLETED).reason


def test_an_edit_in_a_pause_is_the_users_though_the_guard_still_measures(night):
    write(night.project, SLOW_WHEN_WORSE | {"api": "old"})
    night.start(tries("500"), tries("80"), claims, blocks, flags=f"{MEASURE} --protect api")
    night.until(lambda: speed(night) == "500" and night.goal.results.state)
    night.wait(0.1)
    night.type("/goal pause")
    write(night.project, {"api": "mine"})
    night.wait(60)
    assert speed(night) == "100 ms"
    night.type("/goal resume")
    night.until(lambda: not night.goal.at_work)
    assert night.goal.verified
    restore_checkpoint(night.control, night.goal, 0)
    assert (speed(night), (night.project / "api").read_text()) == ("100 ms", "mine")


@pytest.mark.parametrize("other_ends_first", [False, True])
def test_the_edits_of_another_goal_in_the_same_folder_are_spared(night, other_ends_first):
    async def profiles(turn):
        await turn.write("speed.txt", "500")
        await turn.write("shared", "first")
        await turn.shell("profile", prints(after=200))

    async def edits_meanwhile(turn):
        await turn.think(100)
        await turn.write("shared", "second")
        write(night.project, {"generated": "second"})
        await (blocks(turn) if other_ends_first else turn.shell("build", prints(after=HOUR)))

    first = night.start(tries("80"), blocks, profiles, blocks, flags=MEASURE)
    night.wait_for(Kind.REST)
    night.start(edits_meanwhile)
    night.wait(10)
    night.session = first
    night.type("/goal resume")
    night.wait_for(Kind.BLOCKED, times=2)
    texts = [(night.project / name).read_text() for name in ("speed.txt", "shared", "generated")]
    assert texts == ["80", "second", "second"]
    assert "left as they are, since others changed them: generated, shared" in night.reasons(Kind.NOTE)


def test_a_goal_that_worked_in_between_does_not_keep_a_shells_edits_in_place(night):
    async def spoils_by_shell(turn):
        await turn.shell("edit", prints())
        write(night.project, {"speed.txt": "500"})

    first = night.start(tries("80"), blocks, spoils_by_shell, blocks, flags=MEASURE)
    night.wait_for(Kind.REST)
    night.start(tries("80", notes="second"), blocks)
    night.wait_for(Kind.REST)
    night.wait(10)
    night.session = first
    night.type("/goal resume")
    night.wait_for(Kind.BLOCKED, times=2)
    assert (speed(night), (night.project / "notes").read_text()) == ("80", "second")
