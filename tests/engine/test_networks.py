"""What gateways, firewalls and company servers do to a request."""

import asyncio
import gzip
import socket
import ssl
import sys
import threading
import time
import zlib
from types import SimpleNamespace

import pytest

from tests.support.chat import chunk, ending, reply
from tests.support.jobs import in_this_process, job_for
from tests.support.racing import results, run, start, until
from tests.support.server import HANG, Server, chunked, head, response
from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.stream import StampedStream
from tpsgui.system import certificates
from tpsgui.system.limits import MB
from tpsgui.wording.explanations import warning_message

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEY = "sk-test-0123456789abcdef"
EVENTS = chunk("a") + ending(1)


@pytest.mark.parametrize(("status", "kept"), [(307, True), (308, False)])
async def test_a_redirect_within_the_origin_is_followed_and_timed(racer, serve, status, kept):
    def answer(request):
        if request.path.startswith("/v1"):
            more = {"Location": "/v2/chat", "Connection": "keep-alive" if kept else "close"}
            return [0.1, response(status, "moved", more)]
        return chunked(EVENTS)

    server = serve(answer, keep_alive=True)
    race = await start(racer, server.lane(), url_key=KEY, url_key_origin=server.origin)
    (result,) = await results(race)
    first, second = server.requests
    assert (result["answer"], second.path, second.body) == ("a", "/v2/chat", first.body)
    assert second.headers["authorization"] == f"Bearer {KEY}"
    assert 0.1 <= result["redirect_s"] < result["ttft_s"] and "redirected" in result["warnings"]
    assert "left for /v2/chat after" in warning_message("redirected", race.lanes[0].tally)
    assert server.connections == (1 if kept else 2)


async def test_no_other_redirect_is_followed(racer, serve):
    elsewhere = serve(reply("a"))
    redirects = (307, elsewhere.url), (302, "/v2"), (307, "/v1"), (307, "http://127.0.0.1:x")
    servers = [serve(response(status, "", {"Location": to})) for status, to in redirects]
    found = await run(racer, *(server.lane() for server in servers))
    assert [each["error_kind"] for each in found] == ["redirect"] * 3 + ["bad_response"]
    assert [len(each.requests) for each in (elsewhere, *servers)] == [0, 1, 1, 6, 1]
    assert elsewhere.url in found[0]["error"]
    assert "more than 5 times" in found[2]["error"] and "for a loop" in found[2]["error"]


async def test_chunks_read_the_same_however_packets_cut_them(send, serve):
    def framed(content):
        return b"%x\r\n%b\r\n" % (len(content), content)

    a, b, c, d, e, f, g, h = (framed(chunk(letter)) for letter in "abcdefgh")
    lookalike = framed(b": a comment")  # a whole packet, but inside a longer chunk
    outer = framed(b":" + lookalike + b"\n\n")
    before, _, after = outer.partition(lookalike)
    packets = [a, b, c + d, e, f[:9], f[9:], before, lookalike, after, g, h + framed(ending(8))]
    steps = [[0.005, packet] for packet in packets]
    server = serve(head(200, {"Transfer-Encoding": "chunked"}), steps, b"0\r\n\r\n")
    heard = send(server)
    assert ((await heard.end()).status, heard.text) == ("ok", "abcdefgh")


async def test_no_cookie_is_sent_back(send, serve):
    server = serve(head(200, {"Set-Cookie": "machine=7"}), EVENTS)
    for _ in range(2):
        await send(server).end()
    assert "cookie" not in server.requests[1].headers


async def test_a_meaningless_content_encoding_is_passed_over(racer, serve):
    bodies = dict.fromkeys(["none", "UTF-8", "gzip", "br"], EVENTS) | {
        "x-gzip": gzip.compress(EVENTS),
        "zstd": b"\x28\xb5\x2f\xfd",
        "deflate": zlib.compress(EVENTS, wbits=-15),
    }
    lanes = [serve(head(200, {"Content-Encoding": k}), v).lane() for k, v in bodies.items()]
    *readable, packed, bare = await run(racer, *lanes)
    assert [(each["error"], each["answer"]) for each in readable] == [(None, "a")] * 5
    assert "compressed its reply with zstd" in packed["error"]
    assert "compressed its reply with deflate" in bare["error"]


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("stays", [False, True])
async def test_a_refusal_during_the_upload_is_read(send, tls, secure, stays):
    class Impatient(Server):
        def converse(self, sock):
            sock.recv(1024)
            sock.sendall(response(429, "slow down", {"Connection": "keep-alive"}))
            self.closing.wait(30 if stays else 0)

    with Impatient(tls=tls if secure else None) as server:
        for _ in range(2):
            assert (await send(server, body=bytes(15 * MB)).end()).error_kind == "rate_limit"


async def test_a_block_page_is_not_a_key_problem(racer, serve):
    page = "\ufeff<!DOCTYPE html><html><title>Access denied by policy</title></html>"
    refusals = page, {"error": "bad key"}, "<AccessDeniedException/>"
    found = await run(racer, *(serve(response(403, each)).lane() for each in refusals))
    assert [each["error_kind"] for each in found] == ["blocked", "auth", "auth"]
    assert "proxy or firewall" in found[0]["error"] and "denied by policy" in found[0]["error"]


async def test_a_redirect_to_nowhere_offers_no_address(racer, serve):
    (found,) = await run(racer, serve(response(307)).lane())
    assert "names no address" in found["error"] and "use it" not in found["error"]


async def test_a_silent_connection_is_kept_alive(serve):
    stream = StampedStream(LoopLagMonitor())
    await stream.connect("127.0.0.1", serve(HANG).port)
    assert stream._socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    stream.close()


async def test_checking_one_certificate_stalls_no_other_lane(racer, serve, tls, monkeypatch):
    """With truststore, as on Windows and macOS, where the system's check can take seconds."""
    checking, checked = threading.Event(), threading.Event()

    def verify(*_, **__):
        if not checking.is_set():
            checking.set()
            checked.wait(20)

    monkeypatch.setattr(sys.modules["truststore._api"], "_verify_peercerts", verify)
    monkeypatch.setattr(certificates, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(certificates, "os", SimpleNamespace(environ={}))
    slow = asyncio.create_task(in_this_process(job_for(serve(reply("a"), tls=tls))))
    await until(checking.is_set)
    began_s = time.perf_counter()
    (other,) = await in_this_process(job_for(serve(reply("b"), tls=tls)))
    assert other.text == "b" and not slow.done() and time.perf_counter() - began_s < 15
    checked.set()
    assert (await slow)[0].text == "a"


async def test_a_client_certificate(racer, serve, authority, tmp_path, monkeypatch):
    strict = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(strict)
    authority.configure_trust(strict)
    strict.verify_mode = ssl.CERT_REQUIRED
    mine = authority.issue_cert("me.test")
    mine.cert_chain_pems[0].write_to_path(tmp_path / "me.pem")
    mine.private_key_pem.write_to_path(tmp_path / "me.key")
    server, found = serve(reply("a"), tls=strict), []
    for name, file in (("", ""), ("CERT", "me.pem"), ("KEY", "me.key")):
        monkeypatch.setenv(f"TPSGUI_CLIENT_{name}", str(tmp_path / file))
        racer.engine.close()  # the next process reads the new environment
        found += await run(racer, server.lane())
    racer.engine.close()
    assert [each["error_kind"] for each in found] == ["tls", "tls", None]
    assert "TPSGUI_CLIENT_CERT" in found[0]["error"] and "its key" in found[1]["error"]
