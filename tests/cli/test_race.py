import json
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.chat import chunk, reply
from tests.support.server import HANG, head, response
from tpsgui.cli.main import main

KEY = "sk-test-0123456789abcdef"
PROMISED_KEYS = {
    *("lane", "status", "error", "error_kind", "answer", "reasoning", "started_at", "connect_s"),
    *("ttft_s", "first_answer_s", "total_s", "tokens_per_s", "standard_tokens_per_s"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "warnings"),
}


@pytest.fixture(autouse=True)
def _quick_start_with_a_key(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.setenv("MY_KEY", KEY)


def test_json_keeps_its_keys_and_a_failed_lane_exits_1(serve, capsys):
    good, bad = serve(reply("a")).lane(), serve(response(500)).lane()
    assert main(["race", "hi", "--lane", good, bad, "--lane", good, "openai/m", "--json"]) == 1
    race = json.loads(capsys.readouterr().out)
    assert uuid.UUID(race["id"])
    assert all(set(lane) >= PROMISED_KEYS for lane in race["lanes"])
    outcomes = [(lane["lane"], lane["error_kind"]) for lane in race["lanes"]]
    assert outcomes == [(good, None), (bad, "server"), (f"{good} #2", None), ("openai/m", "auth")]


def test_the_table_is_plain_text_and_the_key_reaches_its_url(serve, capsys):
    server = serve(reply("\x1b[2J[bold]a"))
    lanes = server.lane(), "demo/sprinter:ttft=0,tokens=3"
    assert main(["race", "hi", "--lane", *lanes, "--key-env", "MY_KEY", "--max-tokens", "9"]) == 0
    out, err = capsys.readouterr()
    assert "[bold]a" in out and "\x1b" not in out and "(simulated)" in out and "finished" in err
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert server.requests[0].json["max_tokens"] == 9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nobody/m", "no provider"),
        ("openai-chat/m", "needs a URL"),
        ("demo/sprinter " * 17, "1 to 16"),
        ("demo/sprinter --key-env MY_KEY", "lanes with a URL"),
        ("{one} {other} --key-env MY_KEY", "several origins"),
        (f"{{one}} --key-env {KEY}", "name of an environment variable"),
    ],
)
def test_bad_input_exits_2_and_sends_nothing(serve, capsys, arguments, cause):
    one, other = serve(), serve()
    words = arguments.format(one=one.lane(), other=other.lane()).split()
    assert main(["race", "hi", "--lane", *words]) == 2
    out, err = capsys.readouterr()
    assert cause in err and KEY not in err and out == ""
    assert one.requests == other.requests == []


@contextmanager
def streaming_race(server):
    lanes = server.lane(), "demo/sprinter:ttft=60000"
    command = [sys.executable, "-m", "tpsgui", "race", "hi", "--json", "--lane", *lanes]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"streaming" in line or b"stalled" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_the_race_and_prints_what_came(serve):
    with streaming_race(serve(head(), chunk("a"), HANG)) as process:
        process.send_signal(signal.SIGINT)
        lanes = json.loads(process.communicate(timeout=30)[0])["lanes"]
    assert [(r["status"], r["answer"]) for r in lanes] == [("cancelled", "a"), ("cancelled", "")]
    assert process.returncode == 1


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_no_process_outlives_a_killed_parent(serve):
    with streaming_race(serve(head(), chunk("a"), HANG)) as process:
        children = psutil.Process(process.pid).children(recursive=True)
    assert len(children) >= 2
    deadline_s = time.monotonic() + 20
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
