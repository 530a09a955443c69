"""Races through Squid, which knows one name, model.test, and takes it to mean 127.0.0.1."""

import socket
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.integration.programs import find_program, running, wait_until
from tests.support.chat import reply
from tests.support.jobs import in_this_process, job_for
from tests.support.racing import run
from tests.support.server import Server, response
from tpsgui.run.racer import Racer

PASSWORD_CHECKER = (
    '#!/bin/sh\nwhile read l; do [ "$l" = "me hunter2" ] && echo OK || echo ERR; done\n'
)
CONFIGURATION = """
http_port 127.0.0.1:{port}
hosts_file {folder}/hosts
auth_param basic program {folder}/check
acl known dstdomain -n model.test
acl users proxy_auth REQUIRED
http_access deny !known
http_access allow users
http_access deny all
visible_hostname proxy.test
pinger_enable off
cache deny all
cache_mem 0
access_log none
cache_log /dev/null
pid_filename none
netdb_filename none
shutdown_lifetime 0 seconds
"""


def closed_port():
    with Server() as server:
        return server.port


@pytest.fixture(scope="module")
def squid_port():
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), closed_port()
        (folder / "hosts").write_text("127.0.0.1 model.test\n")
        (folder / "check").write_text(PASSWORD_CHECKER)
        (folder / "squid.conf").write_text(CONFIGURATION.format(port=port, folder=folder))
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)  # Squid gives up root's rights
        command = [find_program("squid"), "-N", "-n", f"tpsgui{port}", "-f", folder / "squid.conf"]
        with running(command, log := folder / "log") as squid:
            wait_until(lambda: is_listening(port), squid, log)
            yield port
    for left in Path("/dev/shm").glob(f"tpsgui{port}-*"):  # a killed Squid does not tidy up
        left.unlink()


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@pytest.fixture
def race(squid_port, authority, monkeypatch):
    async def race(login, *origins):
        monkeypatch.setenv("ALL_PROXY", f"http://{login}@127.0.0.1:{squid_port}")
        with authority.cert_pem.tempfile() as path, closing(Racer(print)) as racer:
            monkeypatch.setenv("SSL_CERT_FILE", path)
            found = await run(racer, *(f"openai-chat/m@{origin}/v1" for origin in origins))
        assert "hunter" not in str(found)
        return found

    return race


async def test_replies_block_pages_and_dead_ends(race, serve, tls):
    plain, secure, dead = serve(reply("a")), serve(reply("b"), tls=tls), closed_port()
    found = await race(
        "me:hunter2",
        f"http://model.test:{plain.port}",
        f"https://model.test:{secure.port}",
        "http://forbidden.test",
        "https://forbidden.test",
        f"http://model.test:{dead}",
        f"https://model.test:{dead}",
    )
    outcomes = [lane["answer"] or lane["error_kind"] for lane in found]
    assert outcomes == ["a", "b", "blocked", "blocked", "proxy", "proxy"]
    assert "squid" in plain.requests[0].headers["via"]
    assert "proxy-authorization" not in plain.requests[0].headers | secure.requests[0].headers


async def test_a_wrong_password(race, serve):
    port = serve(reply("a")).port
    for lane in await race("me:hunter3", f"http://model.test:{port}", f"https://model.test:{port}"):
        assert lane["error_kind"] == "proxy" and "wants a login" in lane["error"]


@pytest.mark.parametrize(("exceptions", "proxied"), [("*.test", False), ("10.0.0.0/8", True)])
async def test_exceptions_and_a_redirect(squid_port, serve, monkeypatch, exceptions, proxied):
    moved = response(307, "", {"Location": "/v2", "Connection": "close"})
    server = serve(lambda request: reply("a") if request.path == "/v2" else moved)
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: look_up("127.0.0.1", *a, **k))
    monkeypatch.setenv("HTTP_PROXY", f"http://me:hunter2@127.0.0.1:{squid_port}")
    monkeypatch.setenv("NO_PROXY", exceptions)
    server.url = f"http://model.test:{server.port}/v1"
    (heard,) = await in_this_process(job_for(server))
    assert (heard.text, "redirected" in heard.notices) == ("a", True)
    assert ["via" in request.headers for request in server.requests] == [proxied] * 2
