"""A loopback HTTP or HTTPS server that plays a script to every request."""

import json
import select
import socket
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.client import parse_headers

HANG = threading.Event()
"""A step that stays silent until the client hangs up."""


def head(status=200, headers=None):
    fields = {"Content-Type": "text/event-stream", "Connection": "close"} | (headers or {})
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{lines}\r\n".encode()


def chunked(*steps):
    """A response that leaves its connection open, with a chunk for each step that is bytes."""
    framed = [b"%x\r\n%s\r\n" % (len(s), s) if isinstance(s, bytes) else s for s in steps]
    opening = head(200, {"Transfer-Encoding": "chunked", "Connection": "keep-alive"})
    return [opening, *framed, b"0\r\n\r\n"]


def hang_up(_):
    """A step that closes the connection."""
    raise ConnectionResetError


def response(status, body="", headers=None):
    """A whole response. A body that is not text is sent as JSON."""
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    fields = {"Content-Type": "application/json", "Content-Length": len(data)}
    return head(status, fields | (headers or {})) + data


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Listener(socketserver.ThreadingTCPServer):
    """Calls `converse(sock)` on a thread for each connection, once `accepting` is set."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.accepting = threading.Event()
        """Clear it to hold up TLS handshakes."""
        self.accepting.set()
        self.closing = threading.Event()
        self._tls = tls

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.accepting.set()
        self.shutdown()
        self.server_close()

    def finish_request(self, sock, _):
        self.accepting.wait()
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            if self._tls:
                with self._tls.wrap_socket(sock, server_side=True) as secured:
                    self.converse(secured)
            else:
                self.converse(sock)


def read_request(sock):
    with sock.makefile("rb") as file:
        if not (line := file.readline().decode()):
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in parse_headers(file).items()}
        return Request(*line.split()[:2], headers, file.read(int(headers.get("content-length", 0))))


class Server(Listener):
    """Plays its steps in order, then closes the connection.

    Bytes are written, a number is a pause in seconds, and a `threading.Event` is waited for. A
    function is called with the `Request` and returns a step. Any other iterable holds more steps.
    """

    def __init__(self, *steps, tls=None, keep_alive=False):
        super().__init__(tls)
        self.keep_alive = keep_alive
        """Play the steps to each further request on a connection, in place of closing it."""
        self.connections = 0
        self.steps = steps
        self.url = f"{self.origin}/v1"
        self.requests = []
        self.requested = threading.Event()
        self.hung_up = threading.Event()
        """Set when a client closes its socket before the script's end."""

    def lane(self, model="model"):
        return f"openai-chat/{model}@{self.url}"

    def converse(self, sock):
        self.connections += 1
        while True:
            request = read_request(sock)
            self.requests.append(request)
            self.requested.set()
            try:
                self._play(self.steps, sock, request)
            except OSError:
                self.hung_up.set()
                return
            if not self.keep_alive:
                return

    def _play(self, step, sock, request):
        if isinstance(step, bytes):
            sock.sendall(step)
        elif isinstance(step, int | float):
            time.sleep(step)
        elif isinstance(step, threading.Event):
            while not step.wait(0.005):
                readable = select.select([sock], [], [], 0)[0]
                if self.closing.is_set() or (readable and not sock.recv(1)):
                    raise ConnectionResetError
        elif callable(step):
            self._play(step(request), sock, request)
        else:
            for inner in step:
                self._play(inner, sock, request)


def refused_url():
    """The address of a server of ours that has just closed."""
    with Server() as server:
        return server.url
