import json

import pytest

from tests.support.server import head, response
from tpsgui.cli.main import main

pytestmark = pytest.mark.usefixtures("no_vocabulary")


def reply(tokens):
    delta = {"choices": [{"delta": {"content": " word"}}]}
    counts = {"prompt_tokens": 50, "completion_tokens": tokens}
    last = {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": counts}
    events = [*map(json.dumps, [*[delta] * tokens, last]), "[DONE]"]
    return head() + "".join(f"data: {each}\n\n" for each in events).encode()


def test_a_diagnosis_is_saved_shared_and_compared(serve, json_of, capsys, tmp_path, monkeypatch):
    server = serve(reply(3))
    command = ("diagnose", "My question", "--lane", f"openai-chat/m@{server.url}")
    assert main([*command, "--dry-run"]) == 0
    assert "Requests: about 51" in capsys.readouterr().err and not server.requests
    first = json_of(*command)
    prompts = [json.loads(each.body)["messages"][0]["content"] for each in server.requests]
    assert all(each.endswith("My question") for each in prompts[:6])
    assert len(prompts) - len(set(prompts)) == 3  # only the exact repeat can meet a cache
    assert first["lanes"][0]["requests"] == len(prompts)
    assert json_of("history", "show", first["id"]) == first
    second = json_of(*command)
    assert second["lanes"][0]["before"]["id"] == first["id"]
    assert json_of("compare", first["id"], second["id"]) == second
    archive = str(tmp_path / "ticket.tpsgui")
    assert main(["export", first["id"], str(tmp_path / "ticket.pdf")]) == 2
    assert main(["export", first["id"], archive]) == 0
    monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "elsewhere"))
    assert main(["import", archive]) == 0
    assert json_of("history", "show", first["id"]) == first


def test_a_lane_that_refuses_the_request_gets_no_more(serve, json_of, home):
    server = serve(response(401, {"error": {"message": "Wrong key"}}))
    lane = f"openai-chat/m@{server.url}"
    (found,) = json_of("diagnose", "Hush-hush", "--lane", lane, "--private", status=1)["lanes"]
    assert (found["causes"], len(server.requests)) == ([], 2) and found["error"]
    assert not any(b"ush-hush" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_the_cap_is_kept(serve, json_of):
    server = serve(reply(3))
    lane = f"openai-chat/m@{server.url}"
    command = ("diagnose", "Hello", "--lane", lane, "--max-tokens", "10", "--cap", "0.5")
    assert main(list(command)) == 2 and not server.requests  # it has no price yet
    assert main(["price", lane, "1000", "1000"]) == 0
    found = json_of(*command, status=1)
    assert found["state"] == "capped" and 0 < found["spent_usd"] <= 0.5
