from goaltui.guard.model.journal import Kind
from goaltui.masking import MASK
from tests.support.simulator import prints

SECRET = "Zx81mQp4Lr7TtY2w"


def test_no_secret_in_a_command_or_its_output_is_stored(night):
    async def model(turn):
        await turn.shell(
            f"API_TOKEN={SECRET} deploy", prints(f"postgres://app:\x1b[1m{SECRET}\x1b[0m@db refused")
        )
        await turn.tool("goal_complete", evidence="`deploy` ran, and the database refused it")
        await turn.tool("goal_block", reason=f"password={SECRET} is refused")

    (night.project / "key").write_text(SECRET)
    night.start(model, flags="--check \"printf 'password='; cat key; false\"")
    night.wait_for(Kind.BLOCKED, f"password={MASK} is refused")
    stored = b"".join(file.read_bytes() for file in night.store.folder.glob("goals.*"))
    assert f"postgres://app:{MASK}@db".encode() in stored
    assert SECRET.encode() not in stored
