"""The real measuring process against scripted servers."""

import gzip
import itertools
import os
import signal
import ssl
import sys
import threading
import zlib

import pytest
import trustme

from tests.support.chat import DONE, chunk, ending, event, reply, usage, words
from tests.support.proxies import Babbler
from tests.support.racing import results, run, start, until
from tests.support.server import HANG, head, refused_url, response
from tpsgui.measure.timeline import Prompt
from tpsgui.system.limits import MB

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEY = "sk-test-0123456789abcdef"
CHUNKED = head(200, {"Transfer-Encoding": "chunked"})
GZIP = head(200, {"Content-Encoding": "gzip"})


async def test_the_clock_runs_to_text_and_not_to_headers_or_usage(racer, serve, tls):
    steps = head(), chunk("", role="assistant"), b": ping\n\n", 0.2, words(30), 0.2, ending(31)
    servers = serve(*steps), serve(*steps, tls=tls)
    race = await start(racer, *(server.lane() for server in servers))
    for result, lane, server in zip(await results(race), race.lanes, servers, strict=True):
        assert (result["status"], result["answer"], result["output_tokens"]) == (
            "ok",
            " word" * 30,
            31,
        )
        assert 0.2 <= result["ttft_s"] <= result["total_s"] <= lane.tally.end.at_s
        assert server.requests[0].headers["accept-encoding"] == "identity"
        assert "authorization" not in server.requests[0].headers


async def test_text_is_delivered_while_the_stream_is_open(racer, serve):
    more, packer = threading.Event(), zlib.compressobj(wbits=31)
    first = packer.compress(chunk("a")) + packer.flush(zlib.Z_SYNC_FLUSH)
    rest = packer.compress(chunk("b") + DONE) + packer.flush()
    plain, packed = (
        serve(head(), chunk("a"), more, chunk("b"), DONE),
        serve(GZIP, first, more, rest),
    )
    race = await start(racer, plain.lane(), packed.lane())
    await until(lambda: all(lane.tally.text for lane in race.lanes))
    more.set()
    assert [result["answer"] for result in await results(race)] == ["ab", "ab"]


async def test_the_gate_waits_for_a_slow_handshake(racer, serve, tls):
    quick, slow = serve(reply("a")), serve(reply("a"), tls=tls)
    slow.accepting.clear()
    race = await start(racer, quick.lane(), slow.lane())
    assert not quick.requested.wait(0.3)
    slow.accepting.set()
    assert not any("late_start" in result["warnings"] for result in await results(race))
    assert race.lanes[0].tally.sent.offset_s == 0 < race.lanes[1].tally.sent.offset_s


async def test_a_lane_that_is_too_slow_to_connect_starts_late(racer, serve, tls):
    quick, slow = serve(reply("a")), serve(reply("a"), tls=tls)
    slow.accepting.clear()
    race = await start(racer, quick.lane(), slow.lane())
    await until(lambda: race.lanes[0].tally.end)
    slow.accepting.set()
    first, second = await results(race)
    assert "late_start" not in first["warnings"] and "late_start" in second["warnings"]
    assert second["status"] == "ok" and second["connect_s"] > 1 > second["ttft_s"]


async def test_stopping_at_the_gate_sends_nothing(racer, serve, tls):
    slow, quick = serve(reply("a"), tls=tls), serve(reply("a"))
    slow.accepting.clear()
    race = await start(racer, slow.lane(), *[quick.lane()] * 4)
    assert not quick.requested.wait(0.2)
    race.stop()
    assert {result["status"] for result in await results(race)} == {"cancelled"}
    assert not quick.requested.wait(0.1)


async def test_stop_closes_one_socket_and_keeps_the_text(racer, serve):
    more = threading.Event()
    stopped, other = serve(head(), chunk("a"), HANG), serve(more, reply("b"))
    race = await start(racer, stopped.lane(), other.lane())
    await until(lambda: race.lanes[0].tally.text)
    race.stop(race.lanes[0])
    await until(stopped.hung_up.is_set)
    more.set()
    outcomes = [(result["status"], result["answer"]) for result in await results(race)]
    assert outcomes == [("cancelled", "a"), ("ok", "b")]


PAGE = "<html><title>Log in</title></html>"
FAILURES = {
    "429": ([response(429, "slow down", {"Retry-After": 7})], "rate_limit", "after 7 s", ""),
    "404": ([response(404, {"error": {"message": "no model"}})], "not_found", "no model", ""),
    "502": ([response(502, PAGE)], "server", 'page titled "Log in"', ""),
    "page": ([response(200, PAGE)], "bad_response", 'page titled "Log in"', ""),
    "not HTTP": ([b"hello\r\n\r\n"], "bad_response", "valid HTTP", ""),
    "hang-up": ([], "cut", "closed", ""),
    "cut": ([head(), chunk("a")], "cut", "before the reply was complete", "a"),
    "cut chunk": ([CHUNKED, b"fff\r\n", chunk("a")], "cut", "closed", "a"),
    "error event": ([head(), chunk("a"), event({"error": "boom"}), HANG], "stream", "boom", "a"),
    "bad gzip": ([GZIP, b"\x1f not gzip"], "bad_response", "damaged", ""),
    "huge event": ([head(), chunk("a"), b"data: ", b"x" * 5 * MB], "limit", "4 MB", "a"),
    "huge reply": ([head(), [b":" + b"x" * MB + b"\n"] * 65], "limit", "64 MB", ""),
    "huge unpacked": ([GZIP, gzip.compress((b":" * MB + b"\n") * 65, 1)], "limit", "64 MB", ""),
}


@pytest.mark.parametrize(("steps", "kind", "cause", "answer"), FAILURES.values(), ids=FAILURES)
async def test_a_failure_ends_its_lane_alone(racer, serve, steps, kind, cause, answer):
    failed, other = await run(racer, serve(steps).lane(), serve(reply("b")).lane())
    assert (failed["status"], failed["error_kind"], failed["answer"]) == ("error", kind, answer)
    assert cause in failed["error"]
    assert other["status"] == "ok"


async def test_failures_to_connect(racer, serve):
    stranger = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(stranger)
    untrusted = serve(reply("a"), tls=stranger)
    with Babbler() as plain:
        urls = refused_url(), untrusted.url, f"https://127.0.0.1:{plain.port}"
        found = await run(racer, *(f"openai-chat/m@{url}" for url in urls))
    assert [result["error_kind"] for result in found] == ["connection", "tls", "tls"]
    assert "refused" in found[0]["error"] and "not trusted" in found[1]["error"]
    assert untrusted.requests == []


async def test_only_text_earns_more_time(racer, serve):
    servers = [
        serve(HANG),
        serve(head(), itertools.cycle([b": ping\n\n", chunk(""), 0.02])),
        serve(head(), chunk("a"), HANG),
        serve(head(500), HANG),
        serve(head(), chunk("a", finish="stop"), HANG),
        serve(head(), words(15, gap_s=0.1), ending(15)),
    ]
    race = await start(racer, *(server.lane() for server in servers), timeout_s=1)
    kinds = [result["error_kind"] for result in await results(race)]
    assert kinds == ["timeout", "timeout", "timeout", "server", None, None]
    assert race.lanes[4].tally.end.at_s < 9  # the wait for usage keeps to the timeout too


async def test_an_echoed_key_is_masked_everywhere(racer, serve):
    echo = event({"model": KEY, "choices": []}), chunk(KEY[:9]), chunk(KEY[9:], finish=KEY)
    scripts = (
        [response(401, {"error": f"Bad key {KEY}"})],
        [head(200, {"X": KEY}), echo, usage(1, x=KEY)],
    )
    for steps, kind in zip(scripts, ["auth", None], strict=True):
        server = serve(steps)
        race = await start(racer, server.lane(), url_key=KEY, url_key_origin=server.origin)
        assert (await results(race))[0]["error_kind"] == kind
        assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
        assert KEY[9:] not in repr(race.lanes[0].timeline)


async def test_a_server_timing_header_is_reported(racer, serve):
    opening = head(200, {"Server-Timing": 'queue;dur=12.5, db;desc="Search";dur=40'})
    (result,) = await run(racer, serve(opening, chunk("a"), ending(1)).lane())
    assert result["server_timings"] == {"queue": 0.0125, "Search": 0.04}


async def test_a_rejected_field_is_adapted_and_remembered(racer, serve):
    def answer(request):
        unknown = [name for name in ("max_tokens", "stream_options") if name in request.json]
        return response(400, f"Unsupported: {unknown[0]}") if unknown else reply("a")

    server = serve(answer)
    for requests in (3, 4):
        (result,) = await run(racer, server.lane())
        assert result["status"] == "ok" and "adapted_request" in result["warnings"]
        assert len(server.requests) == requests
    assert server.requests[-1].json["max_completion_tokens"] == 1000


async def test_adapting_gives_up(racer, serve):
    server = serve(response(400, "Unsupported: max_tokens, max_completion_tokens"))
    (result,) = await run(racer, server.lane())
    assert (result["error_kind"], len(server.requests)) == ("bad_request", 2)


async def test_a_prompt_larger_than_the_socket_buffer(racer, serve, tls):
    server, text = serve(reply("a"), tls=tls), "é" * 4 * MB
    assert (await run(racer, server.lane(), prompt=Prompt(text)))[0]["status"] == "ok"
    assert server.requests[0].json["messages"][0]["content"] == text


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs SIGSTOP")
async def test_a_frozen_measuring_process_owns_up(racer, serve):
    frozen, written = threading.Event(), threading.Event()
    server = serve(head(), frozen, words(30, 0.01), ending(30), lambda _: written.set() or [])
    race = await start(racer, server.lane())
    await until(lambda: race.lanes[0].tally.headers)
    os.kill(racer.engine.pid, signal.SIGSTOP)
    try:
        frozen.set()
        await until(written.is_set)
    finally:
        os.kill(racer.engine.pid, signal.SIGCONT)
    assert "client_lag" in (await results(race))[0]["warnings"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs the kernel's stamps")
@pytest.mark.parametrize(("texts", "warned"), [("a", False), ("ab", True), ("aa", True)])
async def test_lag_spares_a_token_that_the_kernel_stamped_alone(racer, serve, texts, warned):
    frozen, written, woken = threading.Event(), threading.Event(), threading.Event()
    steps = [*map(chunk, texts), lambda _: written.set() or [], woken, ending(len(texts))]
    race = await start(racer, serve(head(), frozen, 0.1, steps).lane())
    await until(lambda: race.lanes[0].tally.headers)
    os.kill(racer.engine.pid, signal.SIGSTOP)
    try:
        frozen.set()
        await until(written.is_set)
    finally:
        os.kill(racer.engine.pid, signal.SIGCONT)
    await until(lambda: race.lanes[0].tally.text)
    woken.set()
    assert ("client_lag" in (await results(race))[0]["warnings"]) == warned


async def test_the_race_after_the_measuring_process_dies_works(racer, serve):
    race = await start(racer, serve(head(), chunk("a"), HANG).lane())
    await until(lambda: race.lanes[0].tally.text)
    os.kill(racer.engine.pid, signal.SIGTERM)
    (result,) = await results(race)
    assert (result["error_kind"], result["answer"]) == ("engine", "a")
    assert (await run(racer, serve(reply("b")).lane()))[0]["status"] == "ok"
