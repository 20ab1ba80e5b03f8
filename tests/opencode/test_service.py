import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from goaltui.opencode.folders import config_folder, state_folder
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import (
    Service,
    ServiceDownError,
    ServiceError,
    ServiceMissingError,
    read_service,
    service_file,
    start_service,
)
from tests.rig import Rig, script, until

RECORD = {"url": "http://127.0.0.1:1/", "pid": 7, "version": "2.2.5", "password": "s3cret"}


def save(content):
    service_file().parent.mkdir(parents=True)
    service_file().write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


@pytest.fixture
def rig(version, monkeypatch):
    """With this process as its user."""
    with Rig(script(), version) as rig:
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        yield rig


def test_folders_follow_opencodes_own_rules(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "")
    monkeypatch.delenv("XDG_STATE_HOME")
    assert (config_folder(), state_folder()) == (home / ".config/opencode", home / ".local/state/opencode")

    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(home / "elsewhere"))
    assert config_folder() == home / "elsewhere"


def test_a_service_is_read_without_showing_its_password():
    save(RECORD)
    assert read_service() == Service("http://127.0.0.1:1", 7, "2.2.5", "s3cret")
    assert "s3cret" not in repr(read_service())


def test_a_missing_file_says_how_to_start():
    with pytest.raises(ServiceMissingError, match="opencode service start"):
        read_service()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a JSON object"),
        (b'{"password": "s3cret", "ur', "not a JSON object"),
        (b"\xff\xfe\xfd", "not a JSON object"),
        ([RECORD], "not a JSON object"),
        ({"password": "s3cret"}, "needs a url"),
        ({**RECORD, "pid": "7"}, "needs a url"),
        *[
            ({**RECORD, "url": url}, "not an HTTP address")
            for url in ("", "ftp://x", "http://x:y", "http://[")
        ],
    ],
)
def test_a_broken_file_names_the_cause(content, cause):
    save(content)
    with pytest.raises(ServiceError, match=cause) as caught:
        read_service()
    assert "s3cret" not in str(caught.value)
    assert caught.value.__context__ is None


def test_reading_the_file_imports_no_heavy_package():
    code = "import sys, goaltui.opencode.service; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "pydantic", "textual"} & set(modules)


def test_starting_without_opencode_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ServiceError, match="npm install"):
        start_service()


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_a_failed_start_passes_on_the_reason(tmp_path, monkeypatch):
    program = Path(tmp_path, "opencode")
    program.write_text("#!/bin/sh\necho 'Error: port in use' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ServiceError, match="port in use"):
        start_service()


async def test_the_service_starts_once_and_is_detached(rig):
    service = start_service()

    assert service.version == rig.version
    assert os.getsid(service.pid) != os.getsid(0)
    assert start_service() == service
    async with Client(service) as client:
        await client.verify()


async def test_a_killed_service_is_told_from_a_stopped_one_and_can_be_replaced(rig):
    rig.start()
    async with Client(read_service()) as client:
        events = client.events()
        await anext(events)
        rig.stop(signal.SIGKILL)

        with pytest.raises(ServiceDownError, match="broke"):
            [event async for event in events]
        with pytest.raises(ServiceDownError, match=r"service\.json is stale"):
            await client.verify()

    replacement = start_service()
    assert replacement.pid != client.service.pid
    os.kill(replacement.pid, signal.SIGTERM)
    until(lambda: not service_file().exists())
    with pytest.raises(ServiceMissingError):
        read_service()
