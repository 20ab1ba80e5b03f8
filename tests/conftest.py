import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from goaltui.guard.store.store import Store
from tests.rig import LATEST, VERSIONS, home_variables
from tests.rig.package import build_wheel, install_wheel
from tests.support.builder import Builder, write
from tests.support.simulator import Night

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--every-host", action="store_true", help="run the `long` tests on older OpenCodes too")


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        return item.get_closest_marker("long") and item.callspec.params["version"] != LATEST

    if not config.getoption("every_host"):
        config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
        items[:] = [item for item in items if not is_left_out(item)]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, so that no test meets the developer's own OpenCode or goals."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("OPENCODE_")]:
        monkeypatch.delenv(name)
    for name, value in home_variables(folder).items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def builder(tmp_path):
    project = (tmp_path / "project").resolve()
    write(project, {"app": "one\n"})
    with Store() as store:
        yield Builder(store, project)


@pytest.fixture
def night(tmp_path):
    with contextlib.closing(Night(tmp_path)) as night:
        yield night


@pytest.fixture(scope="module", params=[pytest.param(each, marks=pytest.mark.host) for each in VERSIONS])
def version(request):
    """Runs a test once for each supported OpenCode, and marks it `host`."""
    return request.param


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def wheel_scripts(wheel, tmp_path_factory):
    """The folder with the `goaltui` and `python` of an installed wheel, for `Rig(scripts=...)`."""
    return install_wheel(wheel, tmp_path_factory.mktemp("installed"))
