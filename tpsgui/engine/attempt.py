"""One try at a request: send it through the gate, follow redirects, and read the reply."""

import asyncio
import functools
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx

from tpsgui.engine.connection import Connection
from tpsgui.engine.failures import NETWORK_ERRORS, network_failure
from tpsgui.engine.gate import SendTimers
from tpsgui.engine.messages import Job
from tpsgui.engine.recorder import HARMLESS_LAG_S, Recorder
from tpsgui.engine.stream import StampedStream
from tpsgui.engine.transport import Exchange
from tpsgui.measure.events import Notice
from tpsgui.protocols.errors import StreamError, http_error, noting_absent_key
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.protocols.unpacking import Unpacker
from tpsgui.system.network import MOST_REDIRECTS, USER_AGENT, redirect_to_follow

_CONNECT_TIMEOUT_S = 30.0
_USAGE_WAIT_S = 10.0
_ERROR_BODY_WAIT_S = 5.0
_ERROR_BODY_BYTES = 1 << 16
_STARVED_S = 0.5
"""Bytes that waited this long for their turn may be what a timeout was waiting for."""
_BATCH_S = 0.5
_TOKENS_IN_A_BATCH = 64
_BODY_END_WAIT_S = 0.05
# Compression makes servers hold tokens back until a block is full.
_HEADERS = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity", "Accept": "*/*"}

_parsed_url = functools.lru_cache(maxsize=64)(httpx.URL)


class Attempt:
    def __init__(
        self,
        job: Job,
        client: httpx.AsyncClient,
        timers: SendTimers,
        recorder: Recorder,
        pass_gate: Callable[[Connection], Awaitable[list[Notice]]],
        notices: list[Notice],
    ) -> None:
        self.rejection = ""
        """The body of a reply of 400 or 422, which may say how to adapt the request."""
        self._job = job
        self._client = client
        self._timers = timers
        self._recorder = recorder
        self._pass_gate = pass_gate
        self._notices = notices
        self._decoder = PROTOCOLS[job.protocol].decoder(job.model)
        self._unpacker = Unpacker({})
        self._timeout = asyncio.timeout(min(job.timeout_s, _CONNECT_TIMEOUT_S))
        self._deadline_clock_s = 0.0
        self._connection: Connection | None = None
        self._redirected_to: str | None = None
        self._queued_s = 0.0
        """How long the latest redirect lay unread."""
        self._sent = self._hit_ceiling = self._may_batch = self._was_complete = False
        self._texts = 0
        """The recorder's count at the last `_catch_up`."""

    async def run(self, may_reuse: bool) -> StreamError | None:
        """Raises ClosedWhileIdleError only if it may reuse a connection."""
        failure = None
        try:
            async with self._timeout:
                await self._follow(may_reuse)
        except StreamError as error:
            failure = error.with_traceback(None)  # or a reference cycle would keep the request
        except NETWORK_ERRORS as error:
            if isinstance(error, TimeoutError) and self._was_starved():
                failure = StreamError("engine", "tpsgui was too busy to read the reply")
            elif isinstance(error, TimeoutError) and self._sent:
                failure = StreamError("timeout", f"No text came for {self._job.timeout_s:g} s")
            else:
                failure = network_failure(error, self._job.url, self._connection, self._sent)
            error.__traceback__ = None
        finally:
            reported = self._decoder.error
            self._recorder.gather(self._decoder.close(), 0.0)
        if self._hit_ceiling:
            self._recorder.hit_ceiling()
            return None
        # Once the protocol's ending is in, a dropped or idle connection loses only the usage.
        harmless = failure and self._decoder.complete and failure.kind in ("cut", "timeout")
        if reported or harmless or not failure:
            failure = self._decoder.error
        return failure and self._unpacker.explained(failure)

    def _was_starved(self) -> bool:
        """Text renews the deadline, but the steps of connecting share one."""
        if not self._connection:
            return False
        stream = self._connection.stream
        return stream.abandoned_after_s + (0.0 if self._sent else stream.queued_s) > _STARVED_S

    async def _follow(self, may_reuse: bool) -> None:
        """The clock runs on through redirects, since a user would wait for them too."""
        url = _parsed_url(self._job.url)
        for redirects in range(MOST_REDIRECTS + 1):
            response, stream = await self._send(url, may_reuse)
            try:
                if not (target := redirect_to_follow(response)):
                    await self._read(response, stream)
                    return
                if redirects == MOST_REDIRECTS:
                    cause = f"The server redirected the request more than {redirects} times"
                    raise StreamError("redirect", cause)
                await self._error_body(response, stream, _BODY_END_WAIT_S)
            finally:
                await response.aclose()
                response.stream = httpx.ByteStream(b"")  # it refers back to the response
            url, self._redirected_to, self._queued_s = target, target.path, stream.queued_s
            self._allow(self._job.timeout_s)

    async def _send(self, url: httpx.URL, may_reuse: bool) -> tuple[httpx.Response, StampedStream]:
        job = self._job
        is_redirected = self._redirected_to is not None
        may_queue = job.due_clock_s is not None and not is_redirected
        exchange = Exchange(self._at_gate, may_reuse, may_queue, is_redirected)
        # Of two names that differ only in case, the later wins.
        named = {name.lower(): (name, value) for name, value in (_HEADERS | job.headers).items()}
        named.pop("content-length", None)
        request = httpx.Request(
            "POST",
            url,
            headers=list(named.values()),
            content=job.body,
            extensions={"exchange": exchange},
        )
        try:
            response = await self._client.send(request, stream=True)
        finally:
            self._connection = exchange.connection
        assert self._connection
        return response, self._connection.stream

    async def _at_gate(self, connection: Connection) -> None:
        stream, recorder = connection.stream, self._recorder
        if self._redirected_to:
            lag_s = self._queued_s + (0.0 if connection.has_served else stream.queued_s)
            stream.release()
            stream.begin_reading_first()
            recorder.redirected(stream.sent_clock_s, self._redirected_to, lag_s)
            return
        self._timeout.reschedule(None)
        notices = await self._pass_gate(connection)
        stream.begin_reading_first()
        self._sent = True
        recorder.sent(stream.sent_clock_s, connection.connect_s, self._notices + notices)
        self._allow(self._job.timeout_s)

    def _allow(self, wait_s: float | None) -> None:
        if self._timeout.expired():
            return
        if wait_s is None:
            self._timeout.reschedule(None)
        else:
            self._deadline_clock_s = time.perf_counter() + wait_s
            self._timeout.reschedule(asyncio.get_running_loop().time() + wait_s)

    async def _read(self, response: httpx.Response, stream: StampedStream) -> None:
        recorder, status = self._recorder, response.status_code
        headers = dict(response.headers.items())
        recorder.headers(stream.clock_s, status, headers)
        recorder.events(self._decoder.read_headers(headers, recorder.at_s(stream.clock_s)))
        self._unpacker = Unpacker(headers)
        if response.is_success:
            sized = "content-length" in headers  # so its end cannot be told by its last bytes
            self._may_batch = not (self._job.watched or sized or self._unpacker.may_be_packed)
            await self._read_stream(response, stream, headers)
            return
        body = await self._error_body(response, stream, _ERROR_BODY_WAIT_S)
        if status in (400, 422):
            self.rejection = body.decode("utf-8", "replace")
        error = http_error(status, headers, body, str(response.url))
        raise noting_absent_key(error, bool(self._job.secrets))

    async def _read_stream(
        self, response: httpx.Response, stream: StampedStream, headers: dict[str, str]
    ) -> None:
        decoder, recorder, unpacker = self._decoder, self._recorder, self._unpacker
        most_tokens, run_due = self._job.most_tokens, self._timers.run_due
        stream.before_waiting = self._catch_up
        assert isinstance(response.stream, httpx.AsyncByteStream)
        pieces, data = aiter(response.stream), b""  # `aiter_raw` adds a step to every token
        async for data in pieces:
            if unpacker.may_be_packed:
                await self._decode_packed(data, stream)
            elif stream.lag_s > HARMLESS_LAG_S:
                self._decode_after_lag(data, stream)
            else:
                recorder.gather(decoder.feed(data, recorder.at_s(stream.clock_s)), stream.lag_s)
            run_due()
            if decoder.done:
                break
            if most_tokens is not None and recorder.tokens > most_tokens and not decoder.complete:
                self._hit_ceiling = True
                return
        if decoder.error or unpacker.may_be_packed or "close" in headers.get("connection", ""):
            return
        # The body's last bytes often follow the protocol's ending in a packet of their own.
        stream.watch_every_arrival()
        self._allow(None)
        with suppress(StreamError, *NETWORK_ERRORS):
            async with asyncio.timeout(_BODY_END_WAIT_S):
                async for data in pieces:  # noqa: B007
                    pass
        _close_unless_read_whole(stream, data)

    def _decode_after_lag(self, data: bytes, stream: StampedStream) -> None:
        """Its last line may be beyond doubt, and is then spared the warning."""
        cut, at_s = data.rstrip().rfind(b"\n") + 1, self._recorder.at_s(stream.clock_s)
        is_exact = data.endswith(b"\n") and stream.is_stamped_exactly(data[cut:].rstrip())
        for part, lag_s in (
            (data[:cut], stream.lag_s),
            (data[cut:], 0.0 if is_exact else stream.lag_s),
        ):
            if part and not self._decoder.done:
                self._recorder.gather(self._decoder.feed(part, at_s), lag_s)

    async def _decode_packed(self, data: bytes, stream: StampedStream) -> None:
        decoder, recorder = self._decoder, self._recorder
        for content in self._unpacker.feed(data):
            recorder.gather(decoder.feed(content, recorder.at_s(stream.clock_s)), stream.lag_s)
            if decoder.done:
                return
            await asyncio.sleep(0)  # a few bytes can unpack to megabytes

    def _catch_up(self) -> float:
        """Does what need not be done for each token. Returns how long the next ones may wait."""
        job, recorder, complete = self._job, self._recorder, self._decoder.complete
        if has_first_text := recorder.texts and not self._texts:
            assert self._connection
            self._connection.stream.end_reading_first()
        if job.watched or has_first_text:
            recorder.flush()
        # Only text earns more time: keep-alives can go on for ever.
        if recorder.texts > self._texts or complete != self._was_complete:
            wait_s = min(job.timeout_s, _USAGE_WAIT_S) if complete else job.timeout_s
            held_s = time.perf_counter() - recorder.last_text_clock_s
            self._allow(wait_s - min(_BATCH_S, held_s) if self._may_batch else wait_s)
        if job.most_tokens is not None:
            left_tokens = job.most_tokens - recorder.tokens
            self._may_batch &= left_tokens > max(job.most_tokens / 3, _TOKENS_IN_A_BATCH)
        self._texts, self._was_complete = recorder.texts, complete
        # Near the deadline, text that would renew it must not lie undecoded.
        has_time = self._deadline_clock_s - time.perf_counter() > 2 * _BATCH_S
        return _BATCH_S if self._may_batch and self._texts and has_time and not complete else 0.0

    async def _error_body(
        self, response: httpx.Response, stream: StampedStream, wait_s: float
    ) -> bytes:
        """As much as comes in time, since the status says enough."""
        self._allow(None)
        body = data = b""
        with suppress(StreamError, *NETWORK_ERRORS):
            async with asyncio.timeout(min(wait_s, self._job.timeout_s)):
                async for data in response.aiter_raw():
                    for content in self._unpacker.feed(data):
                        if len(body := body + content) > _ERROR_BODY_BYTES:
                            return body
        _close_unless_read_whole(stream, data)
        return body


def _close_unless_read_whole(stream: StampedStream, last_content: bytes) -> None:
    """httpcore would take bytes that follow a response for the start of the next one."""
    last = stream.latest_read
    if not (last.endswith(b"\r\n\r\n") or (last_content and last.endswith(last_content))):
        stream.close()
