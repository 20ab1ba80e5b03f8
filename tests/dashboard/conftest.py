import gc
import time

import pytest

from goaltui.guard.store.store import Store
from tests.dashboard import night
from tests.support.pilot import WIDE, dashboard, driving


@pytest.fixture(autouse=True)
def _same_everywhere():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("NO_COLOR", raising=False)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(autouse=True)
def _seldom_collected():
    """Rendering allocates so much that the collector would take a third of these tests' time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*usual)


@pytest.fixture
def empty_store():
    with Store() as store:
        yield store


@pytest.fixture
def store(empty_store, home):
    night.fill(empty_store, home)
    return empty_store


@pytest.fixture
def guard(empty_store):
    """The same store, as another process has it."""
    with Store() as store:
        yield store


@pytest.fixture
def link():
    return night.FakeLink()


@pytest.fixture
def opened(empty_store, link):
    """`async with opened() as ui`. Ask for `store` too, and it shows the invented night."""
    return lambda size=WIDE, **options: driving(dashboard(empty_store, link), size, **options)
