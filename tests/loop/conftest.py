import contextlib

import pytest

from tests.loop.night import Night


@pytest.fixture
def night(tmp_path):
    with contextlib.closing(Night(tmp_path)) as night:
        yield night
