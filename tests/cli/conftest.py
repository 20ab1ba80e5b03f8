import pytest
from click.testing import CliRunner

from goaltui.cli import main
from goaltui.guard.store.store import Store
from tests.cli.nights import night_in


@pytest.fixture
def night(tmp_path, monkeypatch):
    with Store() as store:
        night = night_in(tmp_path, store)
        monkeypatch.chdir(night.project)
        yield night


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
