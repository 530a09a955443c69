"""One HTTP request: take a connection, wait at the gate, send, and read the stream to its end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import h11
import httpx
from socksio import SOCKSError

from tpsgui.engine.connection import Arrival, Connection
from tpsgui.engine.failures import network_failure
from tpsgui.engine.gate import SendTimers
from tpsgui.engine.http import Body, ResponseHead, closed_early, read_head, request_bytes
from tpsgui.engine.messages import Job
from tpsgui.engine.pool import ConnectionPool, route_to
from tpsgui.engine.recorder import Recorder
from tpsgui.measure.events import Notice
from tpsgui.protocols.errors import StreamError, http_error, noting_absent_key
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.system.network import USER_AGENT

_CONNECT_TIMEOUT_S = 30.0
_USAGE_WAIT_S = 10.0
_ERROR_BODY_WAIT_S = 5.0
_ERROR_BODY_BYTES = 1 << 16
_BATCH_S = 0.5
_BODY_END_WAIT_S = 0.05
# A close that crossed our request comes within a round trip. A later one is the server failing.
_CROSSED_CLOSE_S = 1.0
# Compression makes servers hold tokens back until a block is full.
_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity", "Accept": "*/*"}


class Attempt:
    def __init__(
        self,
        job: Job,
        pool: ConnectionPool,
        timers: SendTimers,
        recorder: Recorder,
        pass_gate: Callable[[Connection], Awaitable[bool]],
        notices: list[Notice],
    ) -> None:
        self.rejection = ""
        """The body of a reply of 400 or 422, which may say how to adapt the request."""
        self.found_closed = False
        """The server had closed the connection while it stood idle."""
        self._job = job
        self._pool = pool
        self._timers = timers
        self._recorder = recorder
        self._pass_gate = pass_gate
        self._notices = notices
        self._decoder = PROTOCOLS[job.protocol].decoder(job.model)
        self._timeout = asyncio.timeout(min(job.timeout_s, _CONNECT_TIMEOUT_S))
        self._deadline_clock_s = 0.0
        self._sent = self._proxied = self._hit_ceiling = False

    async def run(self, may_reuse: bool) -> StreamError | None:
        failure = None
        try:
            async with self._timeout:
                await self._exchange(may_reuse)
        except StreamError as error:
            failure = error.with_traceback(None)  # or a reference cycle would keep the request
        except (OSError, h11.RemoteProtocolError, httpx.ProxyError, SOCKSError) as error:
            if isinstance(error, TimeoutError) and self._sent:
                failure = StreamError("timeout", f"No text came for {self._job.timeout_s:g} s")
            else:
                failure = network_failure(error, self._job.url, self._proxied, self._sent)
            error.__traceback__ = None
        finally:
            reported = self._decoder.error
            self._recorder.gather(self._decoder.close(), 0.0)
        if self._hit_ceiling:
            self._recorder.hit_ceiling()
            return None
        if reported or failure is None:
            return self._decoder.error
        # Once the protocol's ending is in, a dropped or idle connection loses only the usage.
        harmless = self._decoder.complete and failure.kind in ("cut", "timeout")
        return self._decoder.error if harmless else failure

    async def _exchange(self, may_reuse: bool) -> None:
        job = self._job
        route, target, headers = route_to(job.url)
        self._proxied = route.proxy is not None
        request = request_bytes("POST", target, headers | _HEADERS | job.headers, job.body)
        reused = self._pool.take(route) if may_reuse else None
        in_turn = job.due_clock_s and may_reuse
        connect = self._pool.connect_in_turn if in_turn else self._pool.connect
        connection = reused or await connect(route)
        keep = False
        try:
            head = await self._send(connection, request)
            self._recorder.headers(head.clock_s, head.status, head.headers)
            at_s = self._recorder.at_s(head.clock_s)
            self._recorder.events(self._decoder.read_headers(head.headers, at_s))
            if not head.is_success:
                error, keep = await self._read_error(connection, head)
                raise error
            await self._read_stream(connection, body := Body(head))
            keep = not self._hit_ceiling and await self._can_be_reused(connection, head, body)
        finally:
            if keep:
                self._pool.keep(route, connection)
            else:
                connection.close()

    async def _send(self, connection: Connection, request: bytes) -> ResponseHead:
        connection.hold(request)
        self._timeout.reschedule(None)
        late = [Notice(0.0, "late_start")] if await self._pass_gate(connection) else []
        self._sent = True
        self._recorder.sent(connection.sent_clock_s, connection.connect_s, self._notices + late)
        self._allow(self._job.timeout_s)
        await connection.send_rest()
        head = await read_head(connection)
        # Some servers announce the closing of an idle connection with 408.
        unanswered = head.status == 408 if head else not connection.received_bytes
        at_once = time.perf_counter() - connection.sent_clock_s < _CROSSED_CLOSE_S
        stood_idle = not connection.connect_s or connection.was_closed_at_release
        self.found_closed = unanswered and at_once and stood_idle
        if head is None or self.found_closed:
            raise closed_early()
        return head

    def _allow(self, wait_s: float) -> None:
        if not self._timeout.expired():
            self._deadline_clock_s = time.perf_counter() + wait_s
            self._timeout.reschedule(asyncio.get_running_loop().time() + wait_s)

    async def _read_stream(self, connection: Connection, body: Body) -> None:
        decoder, recorder, job = self._decoder, self._recorder, self._job
        batches = not (job.watched or body.is_sized or body.is_packed)
        while not body.ended and not decoder.done:
            texts, was_complete = recorder.texts, decoder.complete
            # Near the deadline, text that would renew it must not lie undecoded.
            has_time = self._deadline_clock_s - time.perf_counter() > 2 * _BATCH_S
            batch_s = _BATCH_S if batches and texts and has_time and not was_complete else 0.0
            try:
                arrivals = await connection.arrivals(batch_s)
            except asyncio.CancelledError:  # a stopped request keeps the text that had come
                if batch_s and (arrivals := connection.take_arrivals()):
                    with suppress(StreamError):
                        await self._decode(body, arrivals)
                raise
            tokens = recorder.tokens
            await self._decode(body, arrivals)
            if job.most_tokens is not None and not (decoder.complete or decoder.done):
                left_tokens = job.most_tokens - recorder.tokens
                if left_tokens < 0:
                    self._hit_ceiling = True
                    return
                batches = batches and left_tokens > 2 * (recorder.tokens - tokens)
            if job.watched or (recorder.texts and not texts):
                recorder.flush()
            # Only text earns more time: keep-alives can go on for ever.
            if recorder.texts > texts or decoder.complete != was_complete:
                wait_s = min(job.timeout_s, _USAGE_WAIT_S) if decoder.complete else job.timeout_s
                held_s = time.perf_counter() - recorder.last_text_clock_s
                self._allow(wait_s - min(batch_s, held_s))

    async def _decode(self, body: Body, arrivals: list[Arrival]) -> None:
        decoder, recorder = self._decoder, self._recorder
        try:
            for data, clock_s, lag_s in body.content(arrivals):
                recorder.gather(decoder.feed(data, recorder.at_s(clock_s)), lag_s)
                self._timers.run_due()
                if body.is_packed:  # a few bytes can unpack to megabytes
                    if decoder.done:
                        return
                    await asyncio.sleep(0)
        except StreamError:
            if not decoder.done:  # what follows the protocol's ending cannot spoil the reply
                raise
            body.is_delimited = False

    async def _can_be_reused(self, connection: Connection, head: ResponseHead, body: Body) -> bool:
        """The body's last bytes often follow the protocol's ending in a packet of their own."""
        if not head.keeps_alive or not body.is_delimited or body.is_packed or self._decoder.error:
            return False
        if not body.is_consumed:
            self._timeout.reschedule(None)
            with suppress(OSError, StreamError):
                async with asyncio.timeout(_BODY_END_WAIT_S):
                    while not body.is_consumed:
                        for _ in body.content(await connection.arrivals()):
                            pass
        return body.is_consumed and connection.is_idle

    async def _read_error(
        self, connection: Connection, head: ResponseHead
    ) -> tuple[StreamError, bool]:
        """The failure, and whether the connection can be used again."""
        self._timeout.reschedule(None)
        text, keep = b"", False
        with suppress(OSError, StreamError):  # the status says enough
            async with asyncio.timeout(min(_ERROR_BODY_WAIT_S, self._job.timeout_s)):
                body = Body(head)
                while not body.ended and len(text) <= _ERROR_BODY_BYTES:
                    for data, _, _ in body.content(await connection.arrivals()):
                        if len(text := text + data) > _ERROR_BODY_BYTES:
                            break
            keep = len(text) <= _ERROR_BODY_BYTES and await self._can_be_reused(
                connection, head, body
            )
        if head.status in (400, 422):
            self.rejection = text.decode("utf-8", "replace")
        error = http_error(head.status, head.headers, text)
        return noting_absent_key(error, key_was_sent=bool(self._job.secrets)), keep
