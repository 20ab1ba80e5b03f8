import contextlib

import pytest

from tests.support.simulator import Night


@pytest.fixture
def night(tmp_path):
    with contextlib.closing(Night(tmp_path)) as night:
        yield night
