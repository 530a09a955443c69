"""The least that a client can do: read, look at the clock, and parse when all is over."""

import json
import re
import selectors
import socket
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from timing.reference import Load, Reference
from timing.scoring import Reading, Score

_TOKEN = re.compile(rb'"content": ?"[^"]')


@dataclass
class _Stream:
    prompt: str
    rounds_left: int
    sent_s: float
    arrivals: list[tuple[float, bytes]] = field(default_factory=list)

    def reading(self) -> Reading:
        """For replies that have one token in each event."""
        texts = [(at_s, n) for at_s, data in self.arrivals if (n := len(_TOKEN.findall(data)))]
        span_s = texts[-1][0] - texts[0][0]
        rate = sum(tokens for _, tokens in texts[1:]) / span_s if span_s else None
        return Reading(texts[0][0] - self.sent_s, rate)


def bare_socket(server: Reference, model: str, load: Load) -> Score:
    address, selector = urlsplit(server.base_url), selectors.DefaultSelector()
    started: list[_Stream] = []

    def start(rounds_left: int) -> None:
        prompt = str(len(started))
        body = json.dumps({"model": model, "messages": [{"role": "user", "content": prompt}]})
        head = f"POST /v1/chat/completions HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n"
        sock = socket.create_connection((address.hostname, address.port))
        request = (head + body).encode()
        started.append(_Stream(prompt, rounds_left, time.perf_counter()))
        sock.sendall(request)
        selector.register(sock, selectors.EVENT_READ, (sock, started[-1]))

    for _ in range(load.workers):
        start(load.requests // load.workers - 1)
    began_s = time.perf_counter()
    while selector.get_map() or len(started) < load.requests:
        wait_s = None
        if load.rate and len(started) < load.requests:
            wait_s = began_s + len(started) / load.rate - time.perf_counter()
            if wait_s <= 0:
                start(0)
                continue
        for key, _ in selector.select(wait_s):
            sock, stream = key.data
            data = sock.recv(1 << 16)
            stream.arrivals.append((time.perf_counter(), data))
            if not data or b"[DONE]" in data:
                selector.unregister(sock)
                sock.close()
                if stream.rounds_left:
                    start(stream.rounds_left - 1)
    truths = {truth.prompt: truth for truth in server.take_truths()}
    return Score([(stream.reading(), truths[stream.prompt]) for stream in started])
