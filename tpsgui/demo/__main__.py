"""The demo server's process: Chat Completions on a free loopback port, which it prints."""

import asyncio
import json
import os
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any

from tpsgui.demo.pace import pace_of
from tpsgui.demo.reply import schedule, tokens_of
from tpsgui.system.errors import UserError

_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"


def _event(model: str, delta: dict[str, str], finish: str | None = None, **more: Any) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return b"data: %s\n\n" % json.dumps({"model": model, "choices": [choice], **more}).encode()


async def _stream(request: dict[str, Any], received_s: float, writer: asyncio.StreamWriter) -> None:
    model, prompt = request["model"], request["messages"][-1]["content"]
    tokens = schedule(pace_of(model), prompt)
    writer.write(_STREAM_HEAD + _event(model, {"role": "assistant"}))
    sent = reasoning = 0
    finish = "stop"
    for token in tokens:
        if sent == request.get("max_tokens"):
            finish = "length"
            break
        await asyncio.sleep(received_s + token.due_s - time.perf_counter())
        writer.write(_event(model, {token.field: token.text}))
        await writer.drain()
        sent += 1
        reasoning += token.field != "content"
    usage = {
        "prompt_tokens": sum(len(tokens_of(m["content"])) for m in request["messages"]),
        "completion_tokens": sent,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    writer.write(_event(model, {}, finish, usage=usage) + b"data: [DONE]\n\n")


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(ConnectionError, EOFError, asyncio.LimitOverrunError):
        head = await reader.readuntil(b"\r\n\r\n")
        received_s = time.perf_counter()
        try:
            length = int(head.lower().partition(b"content-length:")[2].split()[0])
            await _stream(json.loads(await reader.readexactly(length)), received_s, writer)
        except (UserError, LookupError, TypeError, ValueError) as error:
            writer.write(_BAD_REQUEST + json.dumps({"error": str(error)}).encode())


async def _serve() -> None:
    server = await asyncio.start_server(_answer, "127.0.0.1", backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    asyncio.run(_serve())


if __name__ == "__main__":
    main()
