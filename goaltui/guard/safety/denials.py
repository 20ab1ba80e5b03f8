"""Why the policy says no, and what the model should do instead."""

ASK_USER = "If the goal really needs this, call goal_block and say why."


class Denied(Exception):  # noqa: N818
    """Ends an analysis."""

    def __init__(self, reason: str, advice: str = ASK_USER) -> None:
        """`reason` is a clause that says what the command would do. `advice` is whole sentences."""
        super().__init__(reason)
        self.reason = reason
        self.advice = advice


class NeedsPermit(Denied):
    """A denial that the user can lift, by naming the command with `--allow`."""


def runs_download() -> Denied:
    return Denied(
        "it runs code straight from the network",
        "Save the code to a file and read it first, or use a package manager.",
    )
