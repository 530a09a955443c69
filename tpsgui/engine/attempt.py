"""One HTTP request: connect, wait at the gate, send, and read the stream to its end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

import httpx
from socksio import SOCKSError

from tpsgui.engine.body import Body
from tpsgui.engine.connection import Connection
from tpsgui.engine.failures import network_failure
from tpsgui.engine.messages import Job
from tpsgui.engine.recorder import Recorder
from tpsgui.measure.events import Notice
from tpsgui.protocols.errors import StreamError, http_error, noting_absent_key
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.system.network import USER_AGENT, proxy_for, tls_context

_CONNECT_TIMEOUT_S = 30.0
_USAGE_WAIT_S = 10.0
_ERROR_BODY_WAIT_S = 5.0
_ERROR_BODY_BYTES = 1 << 16
# Compression makes servers hold tokens back until a block is full.
_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity", "Accept": "*/*"}


class Attempt:
    def __init__(
        self,
        job: Job,
        connection: Connection,
        recorder: Recorder,
        pass_gate: Callable[[Connection], Awaitable[bool]],
        notices: list[Notice],
    ) -> None:
        self.rejection = ""
        """The body of a reply of 400 or 422, which may say how to adapt the request."""
        self._job = job
        self._connection = connection
        self._recorder = recorder
        self._pass_gate = pass_gate
        self._notices = notices
        self._decoder = PROTOCOLS[job.protocol].decoder(job.model)
        self._timeout = asyncio.timeout(min(job.timeout_s, _CONNECT_TIMEOUT_S))
        self._connect_s: float | None = None
        self._sent = self._proxied = False

    async def run(self) -> StreamError | None:
        failure = None
        try:
            async with self._timeout:
                await self._exchange()
        except StreamError as error:
            failure = error
        except (OSError, httpx.HTTPError, SOCKSError) as error:
            if isinstance(error, TimeoutError) and self._sent:
                failure = StreamError("timeout", f"No text came for {self._job.timeout_s:g} s")
            else:
                failure = network_failure(error, self._job.url, self._proxied, self._sent)
        finally:
            self._connection.close()
            reported = self._decoder.error
            self._recorder.events(self._decoder.close())
        if reported or failure is None:
            return self._decoder.error
        # Once the protocol's ending is in, a dropped or idle connection loses only the usage.
        harmless = self._decoder.complete and failure.kind in ("cut", "timeout")
        return self._decoder.error if harmless else failure

    async def _exchange(self) -> None:
        job = self._job
        proxy = proxy_for(job.url)
        self._proxied = proxy is not None
        headers = httpx.Headers(_HEADERS)
        headers.update(job.headers)
        request = httpx.Request(
            "POST", job.url, headers=headers, content=job.body, extensions={"trace": self._trace}
        )
        transport = httpx.AsyncHTTPTransport(verify=tls_context(), proxy=proxy)
        transport._pool._network_backend = self._connection  # httpx has no public way to set it
        async with transport, aclosing(await transport.handle_async_request(request)) as response:
            clock_s, received = (
                response.extensions["network_stream"].clock_s,
                dict(response.headers),
            )
            self._recorder.headers(clock_s, response.status_code, received)
            self._recorder.events(
                self._decoder.read_headers(received, self._recorder.at_s(clock_s))
            )
            if response.is_success:
                await self._read_stream(response)
            else:
                await self._read_error(response)

    async def _trace(self, step: str, info: dict[str, Any]) -> None:
        """httpcore's steps tell where set-up, a proxy's included, ends and the request begins."""
        if step == "http11.send_request_headers.started" and info["request"].method != b"CONNECT":
            self._connect_s = time.perf_counter() - self._connection.connect_clock_s
            self._connection.hold()
        elif step == "http11.send_request_body.complete" and self._connect_s is not None:
            self._timeout.reschedule(None)
            late = [Notice(0.0, "late_start")] if await self._pass_gate(self._connection) else []
            self._sent = True
            self._recorder.sent(
                self._connection.sent_clock_s, self._connect_s, self._notices + late
            )
            self._allow(self._job.timeout_s)
            await self._connection.send_rest()

    def _allow(self, wait_s: float) -> None:
        if not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + wait_s)

    async def _read_stream(self, response: httpx.Response) -> None:
        decoder, recorder, body = self._decoder, self._recorder, Body(response)
        while not body.ended:
            texts, was_complete = recorder.texts, decoder.complete
            for data, clock_s, lag_s in await body.read():
                recorder.gather(decoder.feed(data, recorder.at_s(clock_s)), lag_s)
                if decoder.done:
                    return
            recorder.flush()
            # Only text earns more time: keep-alives can go on for ever.
            if recorder.texts > texts or decoder.complete != was_complete:
                wait_s = self._job.timeout_s
                self._allow(min(wait_s, _USAGE_WAIT_S) if decoder.complete else wait_s)

    async def _read_error(self, response: httpx.Response) -> None:
        self._timeout.reschedule(None)
        body = b""
        with suppress(OSError, StreamError):  # the status says enough
            async with asyncio.timeout(min(_ERROR_BODY_WAIT_S, self._job.timeout_s)):
                source = Body(response)
                while not source.ended and len(body) <= _ERROR_BODY_BYTES:
                    for data, _, _ in await source.read():
                        if len(body := body + data) > _ERROR_BODY_BYTES:
                            break
        if response.status_code in (400, 422):
            self.rejection = body.decode("utf-8", "replace")
        error = http_error(response.status_code, response.headers, body)
        raise noting_absent_key(error, key_was_sent=bool(self._job.secrets))
