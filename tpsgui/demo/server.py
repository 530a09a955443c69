"""Chat Completions at a set pace, on bare sockets so that the true times are known."""

import asyncio
import json
import random
import socket
import time
import uuid
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from tpsgui.demo.cache import PrefixCache
from tpsgui.demo.content import content_for
from tpsgui.demo.pace import pace_of, scattered, script
from tpsgui.demo.reply import Token, chunks, schedule, tokens_of
from tpsgui.demo.truth import TRUTH_PATH, Truth
from tpsgui.system.errors import UserError
from tpsgui.system.stamps import ask_for_stamps, receive

_HEAD = b"HTTP/1.1 %s\r\nContent-Type: %s\r\nConnection: close\r\n\r\n"
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)
_JSON_HEAD = _HEAD % (b"200 OK", b"application/json")
_BAD_REQUEST = _HEAD % (b"400 Bad Request", b"application/json")
_LONGEST_HEAD_BYTES = 1 << 16
_MOST_TRUTHS = 10_000


def _http_chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def _event(model: str, delta: dict[str, Any], finish: str | None = None, **more: Any) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    body = {"object": "chat.completion.chunk", "model": model, "choices": [choice], **more}
    return _http_chunk(b"data: %s\n\n" % msgspec.json.encode(body))


def _delta(chunk: list[Token], opened_tool: str) -> dict[str, Any]:
    """`opened_tool` is set for the first chunk of a call."""
    text = "".join(token.text for token in chunk)
    if chunk[0].field != "arguments":
        return {chunk[0].field: text}
    call: dict[str, Any] = {"index": chunk[0].part, "function": {"arguments": text}}
    if opened_tool:
        call |= {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function"}
        call["function"]["name"] = opened_tool
    return {"tool_calls": [call]}


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = " ".join(part.get("text", "") for part in content)
    return str(content) + "".join(str(call["function"]) for call in message.get("tool_calls", ()))


def _prompt_tokens(*texts: str) -> int:
    return sum(len(tokens_of(text)) for text in texts)


async def _read(sock: socket.socket) -> tuple[bytes, float]:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sock, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sock)
    data, clock_s, _ = receive(sock)
    if not data:
        raise ConnectionResetError
    return data, clock_s


async def _read_request(sock: socket.socket) -> tuple[bytes, bytes, float]:
    """The head, the body, and when the last of them arrived."""
    start = b""
    while b"\r\n\r\n" not in start:
        if len(start) > _LONGEST_HEAD_BYTES:
            raise ValueError("The request's head is too long")
        data, clock_s = await _read(sock)
        start += data
    head, _, rest = start.partition(b"\r\n\r\n")
    declared = head.lower().partition(b"content-length:")[2].split()
    body = bytearray(rest)
    while declared and len(body) < int(declared[0]):
        data, clock_s = await _read(sock)
        body += data
    return head, bytes(body), clock_s


class Server:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._listener.setblocking(False)
        ask_for_stamps(self._listener)  # its connections inherit this
        self.base_url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/v1"
        self._truths: deque[Truth] = deque(maxlen=_MOST_TRUTHS)
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._cache = PrefixCache()
        self._chance = random.Random()
        # Only Linux stamps arrivals itself. Elsewhere, reading the script for the first request
        # would make those beside it late.
        script()

    async def serve(self) -> None:
        answering: set[asyncio.Task[None]] = set()
        while True:
            with suppress(ConnectionError):
                sock, _ = await asyncio.get_running_loop().sock_accept(self._listener)
                task = asyncio.create_task(self._answer(sock))
                answering.add(task)
                task.add_done_callback(answering.discard)

    async def _answer(self, sock: socket.socket) -> None:
        send = asyncio.get_running_loop().sock_sendall
        with sock, suppress(OSError):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                while True:  # a stream leaves its connection open for the next request
                    head, body, received_s = await _read_request(sock)
                    if head.startswith(f"DELETE {TRUTH_PATH} ".encode()):
                        break
                    await self._stream_in_turn(sock, json.loads(body), received_s)
                truths = list(self._truths)
                self._truths.clear()
                await send(sock, _JSON_HEAD + msgspec.json.encode(truths))
            except (UserError, AttributeError, LookupError, TypeError, ValueError) as error:
                await send(sock, _BAD_REQUEST + json.dumps({"error": str(error)}).encode())

    async def _stream_in_turn(
        self, sock: socket.socket, request: dict[str, Any], received_s: float
    ) -> None:
        if not (slots := pace_of(request["model"]).slots):
            await self._stream(sock, request, received_s)
            return
        async with self._slots.setdefault(request["model"], asyncio.Semaphore(slots)):
            await self._stream(sock, request, received_s, time.perf_counter() - received_s)

    async def _stream(
        self, sock: socket.socket, request: dict[str, Any], received_s: float, queued_s: float = 0
    ) -> None:
        send = asyncio.get_running_loop().sock_sendall
        model, messages = request["model"], [_text_of(m) for m in request["messages"]]
        pace = scattered(pace_of(model), self._chance)
        cached = self._cache.hits(model, messages, received_s) if pace.cache else 0
        content = content_for(request)
        unopened = {number: part.tool for number, part in enumerate(content.parts)}
        tokens = schedule(pace, content)
        allowed = islice(tokens, request.get("max_tokens"))
        await send(sock, _STREAM_HEAD + _event(model, {"role": "assistant"}))
        tools = json.dumps(request["tools"]) if "tools" in request else ""
        if pace.prefill_tokens_per_s:
            queued_s += _prompt_tokens(*messages, tools) / pace.prefill_tokens_per_s
        held = bytearray()
        sent = released = reasoning = first_tokens = 0
        first_s = last_s = 0.0
        for chunk in chunks(allowed, pace.chunk_tokens):
            field = chunk[0].field
            tool = unopened.pop(chunk[0].part, "") if field == "arguments" else ""
            data = _event(model, _delta(chunk, tool))
            await asyncio.sleep(received_s + queued_s + chunk[-1].due_s - time.perf_counter())
            last_s = time.perf_counter() - received_s
            held += data
            if not pace.burst and sent + len(chunk) - released >= pace.lump_tokens:
                await send(sock, held)
                held, released = bytearray(), sent + len(chunk)
            if not sent:
                first_s, first_tokens = last_s, len(chunk)
            sent += len(chunk)
            reasoning += len(chunk) if field == "reasoning_content" else 0
        if pace.log:
            rate = (sent - first_tokens) / (last_s - first_s) if last_s > first_s else None
            self._truths.append(Truth(model, messages[-1][:200], received_s, first_s, last_s, rate))
        usage = {
            "prompt_tokens": _prompt_tokens(*messages, tools),
            "completion_tokens": sent + pace.hidden_tokens,
            "completion_tokens_details": {"reasoning_tokens": reasoning + pace.hidden_tokens},
        }
        if pace.cache:
            usage["prompt_tokens_details"] = {"cached_tokens": _prompt_tokens(*messages[:cached])}
        finish = (
            "length" if next(tokens, None) else "tool_calls" if content.parts[0].tool else "stop"
        )
        ending = _http_chunk(b"data: [DONE]\n\n") + _http_chunk(b"")
        await send(sock, held + _event(model, {}, finish, usage=usage) + ending)
