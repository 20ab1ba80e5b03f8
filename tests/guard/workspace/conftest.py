import pytest

from goaltui.guard.workspace.snapshots import Snapshots


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def storage(tmp_path):
    return tmp_path / "storage"


@pytest.fixture
def snapshots(project, storage):
    return Snapshots(project, storage)
