from functools import partial

import pytest

from tests.guard.proof.harness import Work


@pytest.fixture
def start(tmp_path):
    return partial(Work, tmp_path)
