import pytest
from click.testing import CliRunner

from goaltui.cli import main


@pytest.fixture
def builder(builder, monkeypatch):
    monkeypatch.chdir(builder.project)
    return builder


@pytest.fixture
def goaltui():
    """Runs a command, and insists on its exit code. A traceback fails the test."""

    def run(*arguments, exits=0, answer=None):
        result = CliRunner().invoke(
            main, arguments, input=answer, catch_exceptions=False, prog_name="goaltui"
        )
        assert result.exit_code == exits, result.output
        return result

    return run
