import json
import struct
import zlib

import pytest

from tests.faults.floods import DEEP, GZIP, bomb, double_bomb, endless, trickle
from tests.fuzz.samples import BODIES, framed, wire, with_all_replaced
from tests.support.server import HANG, head
from tpsgui.cli.main import main
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.system.limits import MB

COMMENT = b":" + b"x" * 1000 + b"\n"
HUGE_FRAME = struct.pack(">II", 5 * MB, 0)


@pytest.fixture
def race(tpsgui, serve):
    """Races (protocol, steps) pairs, and returns the race's JSON."""

    def run(scripts, timeout_s=50):
        lanes = [f"{protocol}/m@{serve(steps).url}" for protocol, steps in scripts]
        code, output, errors = tpsgui(
            "race", "hi", "--json", "--timeout", timeout_s, "--lane", *lanes
        )
        assert output, errors
        found = json.loads(output)
        assert code == any(lane["status"] != "ok" for lane in found["lanes"])
        return found

    return run


def kinds(found):
    return [lane["error_kind"] for lane in found["lanes"]]


def test_an_endless_line_meets_the_event_limit(race):
    starts = {"bedrock": HUGE_FRAME + zlib.crc32(HUGE_FRAME).to_bytes(4)}
    found = race((name, [head(), starts.get(name, b""), endless(b"x")]) for name in PROTOCOLS)
    assert all("4 MB limit" in lane["error"] for lane in found["lanes"])


def test_an_endless_reply_meets_the_reply_limit(race):
    scripts = [head(), endless(COMMENT)], [head(200, GZIP), bomb(COMMENT), HANG]
    found = race(("openai-chat", steps) for steps in scripts)
    assert all("64 MB limit" in lane["error"] for lane in found["lanes"])


@pytest.mark.parametrize(
    "steps",
    [
        [head(), endless(b": ping\n\n", 0.002)],
        [head(), endless(b"data: {}\n\n", 0.002)],
        [head(200, GZIP), bomb(b"data: {}\n\n"), HANG],
        [endless(b"HTTP/1.1 102 Processing\r\n\r\n", 0.002)],
    ],
    ids=["comments", "empty events", "compressed", "interim responses"],
)
def test_a_flood_of_keep_alives_meets_the_timeout(race, steps):
    assert kinds(race([("openai-chat", steps)], timeout_s=1)) == ["timeout"]


def test_a_byte_a_second_meets_the_timeout(race):
    starts = b"HTTP/1.1 200 OK\r\nX: ", head(), head(500)
    found = race((("openai-chat", [start, trickle()]) for start in starts), timeout_s=3)
    assert kinds(found) == ["timeout", "timeout", "server"]


def test_deep_nesting_is_a_bad_response(race):
    found = race((name, [head(), framed(name, DEEP), HANG]) for name in PROTOCOLS)
    assert kinds(found) == ["bad_response"] * len(PROTOCOLS)


def test_bombs_and_bad_error_bodies(race):
    cases = [
        ([head(200, GZIP), bomb(), HANG], "limit"),
        ([head(200, {"Content-Encoding": "gzip, gzip"}), double_bomb()], "bad_response"),
        ([head(500, GZIP), bomb(), HANG], "server"),
        ([head(500), endless(b"x")], "server"),
        ([head(400), DEEP], "bad_request"),
        ([head(400), b"\xff\xfe\x00"], "bad_request"),
        ([head(502), b"<title>&#" + b"9" * 5000], "server"),
        ([b"HTTP/1.1 200 OK\r\nX: ", endless(b"x")], "bad_response"),
    ]
    found = race(("openai-chat", steps) for steps, _ in cases)
    assert kinds(found) == [kind for _, kind in cases]
    assert all(len(lane["error"]) < 1000 for lane in found["lanes"])


def spoiled(protocol, kind, value):
    bodies = BODIES[protocol]
    return wire(protocol, bodies[:-2] + with_all_replaced(bodies[-2:], kind, value))


def invalid_text(protocol):
    payloads = (json.dumps(body).encode() for body in BODIES[protocol])
    return [
        framed(protocol, each.replace(b"word", b"\xff\xed\xa0\\ud83d\\u0000")) for each in payloads
    ]


ODDITIES = {
    "wrong types": [lambda name: spoiled(name, int, "7"), lambda name: spoiled(name, str, [1])],
    "negative and tiny": [
        lambda name: spoiled(name, int, -5),
        lambda name: spoiled(name, int, 1e-300),
    ],
    "absurd": [lambda name: spoiled(name, int, 10**12), lambda name: spoiled(name, int, 10**400)],
    "invalid text": [invalid_text, lambda name: spoiled(name, str, "\udc00")],
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_stream_can_be_saved_exported_and_imported(
    race, tpsgui, tmp_path, monkeypatch, oddity
):
    found = race((name, [head(), make(name)]) for make in ODDITIES[oddity] for name in PROTOCOLS)
    assert set(kinds(found)) <= {None, "cut"}
    assert all(lane["reasoning"] == "r" or lane["answer"] for lane in found["lanes"])
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    assert main(["export", found["id"], str(first)]) == 0
    monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "elsewhere"))
    code, _, errors = tpsgui("import", first)
    assert code == 0, errors
    for path in (second, tmp_path / "race.md"):
        assert main(["export", found["id"], str(path)]) == 0
    assert first.read_bytes() == second.read_bytes()
