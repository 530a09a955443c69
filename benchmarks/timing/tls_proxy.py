"""TLS in front of the reference server, by HAProxy. Our own relay is too slow for a high rate."""

import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import trustme

_CONFIG = """
global
    nbthread 1
    maxconn 4000
listen tls
    mode tcp
    bind fd@{fd} ssl crt {certificate}
    timeout connect 10s
    timeout client 60s
    timeout server 60s
    server reference {address}
"""


@contextmanager
def tls_proxy(base_url: str) -> Iterator[tuple[str, str]]:
    """The proxy's base URL, and the file of the authority that signed its certificate."""
    authority = trustme.CA()
    with (
        tempfile.TemporaryDirectory() as folder,
        authority.cert_pem.tempfile() as trusted,
        socket.create_server(("127.0.0.1", 0), backlog=4000) as listener,
    ):
        certificate, config = Path(folder, "server.pem"), Path(folder, "haproxy.cfg")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
        fd, address = listener.fileno(), urlsplit(base_url).netloc
        config.write_text(_CONFIG.format(fd=fd, certificate=certificate, address=address))
        with subprocess.Popen(["haproxy", "-q", "-db", "-f", config], pass_fds=[fd]) as proxy:
            try:
                yield f"https://127.0.0.1:{listener.getsockname()[1]}/v1", trusted
            finally:
                proxy.kill()
