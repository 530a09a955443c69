"""Loopback proxies that take every host name to mean 127.0.0.1, and reach one server alone."""

import select
import socket
from urllib.parse import urlsplit

from tests.support.server import Listener


class Proxy(Listener):
    """Speaks HTTP, or SOCKS 5 to a client that opens with it."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.target = None
        self.hosts = []
        self.greetings = b""
        """What clients sent before their requests were passed on."""

    def converse(self, client):
        opening = client.recv(1 << 16)
        self.greetings += opening
        if opening.startswith(b"\x05"):
            client.sendall(b"\x05" + opening[-1:])
            if opening.endswith(b"\x02"):
                self.greetings += client.recv(512)
                client.sendall(b"\x01\x00")
            host, opening = client.recv(512)[5:-2].decode(), b""
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        elif opening.startswith(b"CONNECT"):
            host, opening = opening.split()[1].decode().split(":")[0], b""
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            host = urlsplit(opening.split()[1].decode()).hostname
        self.hosts.append(host)
        with socket.create_connection(("127.0.0.1", self.target.port)) as server:
            server.sendall(opening)
            while True:
                for source in select.select([client, server], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    (server if source is client else client).sendall(data)


class Babbler(Listener):
    """Answers at once with bytes of no protocol."""

    def converse(self, sock):
        sock.recv(1 << 16)
        sock.sendall(b"nonsense\r\n\r\n")
