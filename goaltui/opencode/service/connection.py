"""HTTP to the service, with each way of failing turned into an error that names its cause."""

import contextlib
import ssl
from collections.abc import AsyncGenerator, Iterator, Mapping
from http import HTTPStatus

import httpx
from httpx_sse import aconnect_sse

from goaltui.opencode.service import discovery
from goaltui.opencode.service.records import Json

TIMEOUT = httpx.Timeout(30, connect=5)
# The host sends a heartbeat every 15 s, so a stream that misses three is dead.
STREAM_TIMEOUT = httpx.Timeout(50, connect=5)
MAX_DETAIL_CHARACTERS = 500


class Connection:
    def __init__(self, service: discovery.Service) -> None:
        self._service = service
        # Loading the certificate store is slow, and plain HTTP needs none. An empty context trusts nobody.
        verify = service.url.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._http = httpx.AsyncClient(
            base_url=service.url,
            auth=("opencode", service.password),
            timeout=TIMEOUT,
            verify=verify,
            trust_env=False,  # A proxy from the environment would be sent the password.
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def request(
        self, method: str, path: str, *, query: Mapping[str, str | int] | None = None, body: Json = None
    ) -> Json:
        with self._network_errors_explained():
            response = await self._http.request(method, path, params=query, json=body)
        self._check(response)
        with self.parsing():
            return response.json() if response.content else None

    async def stream(self, path: str) -> AsyncGenerator[Json, None]:
        with self._network_errors_explained():
            async with aconnect_sse(self._http, "GET", path, timeout=STREAM_TIMEOUT) as source:
                if not source.response.is_success:
                    await source.response.aread()
                    self._check(source.response)
                async for message in source.aiter_sse():
                    if message.data:
                        with self.parsing():
                            item = message.json()
                        yield item

    @contextlib.contextmanager
    def parsing(self) -> Iterator[None]:
        """Turn an error in reading an answer's fields into a `ServiceError`."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise discovery.ServiceError(
                f"The answer from {self._service.url} is not what OpenCode v2 sends. "
                f"{discovery.HOW_TO_RESTART} If that doesn't help, upgrade goaltui."
            ) from error

    @contextlib.contextmanager
    def _network_errors_explained(self) -> Iterator[None]:
        where = f"OpenCode's service (pid {self._service.pid}, {self._service.url})"
        try:
            yield
        except httpx.ConnectError as error:
            raise discovery.ServiceDownError(
                f"{where} is not running: service.json is stale. {discovery.HOW_TO_START}"
            ) from error
        except httpx.TimeoutException as error:
            raise discovery.ServiceDownError(
                f"{where} didn't answer in time. {discovery.HOW_TO_RESTART}"
            ) from error
        except httpx.RequestError as error:
            raise discovery.ServiceDownError(
                f"The connection to {where} broke. {discovery.HOW_TO_START}"
            ) from error

    def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        status, request = response.status_code, response.request
        if status == HTTPStatus.UNAUTHORIZED:
            raise discovery.ServiceError(
                f"OpenCode's service refused the password in service.json. {discovery.HOW_TO_RESTART}"
            )
        try:
            detail = str(response.json()["message"])
        except (LookupError, TypeError, ValueError):
            detail = response.reason_phrase
        if self._service.password:
            detail = detail.replace(self._service.password, "***")
        kind = discovery.NotFoundError if status == HTTPStatus.NOT_FOUND else discovery.ServiceError
        answer = f"OpenCode answered {request.method} {request.url.path} with HTTP {status}"
        raise kind(f"{answer}: {detail[:MAX_DETAIL_CHARACTERS]}")
