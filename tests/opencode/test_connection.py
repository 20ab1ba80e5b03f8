"""The client against something that is not a healthy OpenCode."""

import asyncio

import httpx
import pytest

from goaltui.opencode.service import connection
from goaltui.opencode.service.client import Client
from goaltui.opencode.service.discovery import Service, ServiceDownError, ServiceError
from tests.rig import free_port


async def verify_against(answer):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        if answer is None:
            await reader.read()
        else:
            writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with Client(Service(url, 7, "2.2.5", "s3cret")) as client:
            await client.verify()


@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\n<html>", ServiceError, "not what OpenCode v2 sends"),
        (b"HTTP/1.0 200 OK\r\n\r\n[]", ServiceError, "not what OpenCode v2 sends"),
        (b"HTTP/1.0 502 Bad Gateway\r\n\r\n<html>", ServiceError, "GET /api/info with HTTP 502: Bad Gateway"),
        (b'HTTP/1.0 500 Oops\r\n\r\n{"message": "saw s3cret"}', ServiceError, r"HTTP 500: saw \*\*\*$"),
        (b"HTTP/1.0 302 Found\r\nlocation: /elsewhere\r\n\r\n", ServiceError, "HTTP 302"),
        (b"SSH-2.0\r\n", ServiceDownError, "broke"),
    ],
)
async def test_a_strange_answer_names_its_cause(answer, kind, message):
    with pytest.raises(kind, match=message):
        await verify_against(answer)


async def test_silence_is_a_time_out(monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT", httpx.Timeout(0.05, connect=30))
    with pytest.raises(ServiceDownError, match="didn't answer in time"):
        await verify_against(None)


async def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ServiceDownError, match="pid 8 answers"):
        await verify_against(b'HTTP/1.0 200 OK\r\n\r\n{"pid": 8}')
