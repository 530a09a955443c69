"""Secrets outside the key field are sent, and neither kept nor shown."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.chat import reply
from tests.support.server import response
from tpsgui.cli.main import main
from tpsgui.store.history import History
from tpsgui.system.masks import mask_for
from tpsgui.system.secrets import SecretFinder

IN_BODY, IN_URL = "body-madeup-71c2d9e4", "url-madeup-55aa01f3"
IN_PROMPT = "sk-madeup4Prompt9f8e7d6c5b4a3210"
EXTRA = {"extra_headers": {"Authorization": f"Bearer {IN_BODY}"}}
ECHO = reply("You sent ", IN_BODY, " and ", IN_URL)


@pytest.fixture(autouse=True)
def _quick_start_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


def contents(folder):
    """Of every file, unpacked."""
    data = b""
    for path in filter(Path.is_file, folder.rglob("*")):
        data += path.read_bytes()
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                data += b"".join(map(book.read, book.namelist()))
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as db:
            query = "SELECT data FROM outcomes UNION ALL SELECT data FROM cases"
            data += b"".join(zlib.decompress(blob) for (blob,) in db.execute(query))
    return data.decode(errors="replace")


def shown(capsys, folder):
    """All that the commands print and export about the history."""
    printed = "".join(capsys.readouterr())
    main(["history", "--json"])
    listing = capsys.readouterr().out
    folder.mkdir()
    for each in json.loads(listing):
        is_race = each["kind"] == "race"
        for suffix in ("json", "csv", *(("md",) if is_race else ("html", "xlsx"))):
            assert main(["export", each["id"], f"{folder}/{each['id']}.{suffix}"]) == 0
        for flag in ("--events", "--curl") if is_race else ():
            assert main(["inspect", each["id"], flag]) == 0
    assert main(["leaderboard"]) == 0
    return printed + listing + "".join(capsys.readouterr()) + contents(folder)


@pytest.mark.parametrize(
    "fields",
    [
        {"aws_secret_access_key": "S3CRET"},
        {"mcp_servers": [{"name": "a", "authorization_token": "S3CRET"}]},
        {"tools": [{"server_url": "https://a.test/mcp?x=1&apiKey=S3CRET"}]},
        {"a": {"url": "postgres://me:S3CRET@a.test/db"}},
        {"headers": [{"name": "X-Auth", "value": "Bearer S3CRET"}]},
        {"headers": [["X-Portkey-Key", "S3CRET"]]},
        {"headers": ["Accept: text/plain", "Authorization: Basic S3CRET"]},
        {"authentication": {"type": "api_key", "key": "S3CRET"}},
        {"anything": [[f"use {IN_PROMPT}S3CRET"]]},
    ],
)
def test_secrets_are_found_at_any_depth(fields):
    finder = SecretFinder()
    masked = json.dumps(finder.json(fields), ensure_ascii=False)
    ((mask, secret),) = finder.found.items()
    assert "S3CRET" not in masked
    assert json.loads(masked.replace(mask, secret)) == fields


def test_settings_and_schemas_are_no_secrets():
    schema = {"properties": {"password": {"type": "string"}}, "required": ["password", "token"]}
    fields = {
        "max_tokens": 5,
        "thinking": {"budget_tokens": 9},
        "prompt_cache_key": "user-12345",
        "eos_token": "END",
        "api_key": "EMPTY",
        "schema": schema,
        "metadata": {"key": "a1"},
        "url": "https://a.test/v1?api-version=2024-10-21",
    }
    assert SecretFinder().json(fields) == fields


def test_a_race_sends_its_secrets_and_keeps_none(serve, capsys, home, tmp_path):
    servers = [serve(ECHO), serve(response(401, f"bad {IN_URL} {IN_BODY}"))]
    lanes = [f"{server.lane()}?key={IN_URL}" for server in servers]
    assert main(["race", "Hi", "--lane", *lanes, "--extra", json.dumps(EXTRA)]) == 1
    (request,) = servers[0].requests
    assert request.path.endswith(f"?key={IN_URL}") and EXTRA.items() <= request.json.items()
    assert "madeup" not in shown(capsys, tmp_path / "out") + contents(home)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and sh")
def test_curl_takes_secrets_from_variables(serve, capsys):
    server = serve(ECHO)
    main(["race", "Hi", "--lane", f"{server.lane()}?key={IN_URL}", "--extra", json.dumps(EXTRA)])
    capsys.readouterr()
    main(["inspect", "--curl"])
    variables = {f"SECRET_{mask_for(each)[-8:].upper()}": each for each in (IN_BODY, IN_URL)}
    subprocess.run(["sh", "-c", capsys.readouterr().out], env=os.environ | variables, check=True)
    ours, curls = server.requests
    assert (curls.path, curls.json) == (ours.path, ours.json)


def test_a_mask_works_for_its_own_origin_and_is_never_sent(serve, memory_keyring, json_of):
    first, other = serve(ECHO), serve(ECHO)
    json_of("race", "Hi", "--lane", first.lane(), "--extra", json.dumps(EXTRA))
    masked = json.dumps(SecretFinder().json(EXTRA))
    race = json_of("race", "Hi", "--lane", first.lane(), other.lane(), "--extra", masked, status=1)
    assert first.requests[1].json == first.requests[0].json and not other.requests
    assert "extra JSON is missing" in race["lanes"][1]["error"]


def test_a_benchmark_resumes_from_the_keyring(serve, memory_keyring, capsys, home, tmp_path):
    server = serve(ECHO)
    Path("plan.toml").write_text(
        f"rounds = 2\nwarmup = 0\n[[lanes]]\nlane = '{server.lane()}?auth={IN_URL}'\n"
        f"extra = {{ mcp = [{{ token = '{IN_BODY}' }}] }}"
    )
    assert main(["bench", "plan.toml"]) == 0
    database = History(print).database
    database.write(lambda db: db.execute("DELETE FROM requests"))
    database.write(lambda db: db.execute("UPDATE runs SET done = 0, state = 'interrupted'"))
    ((run_id,),) = database.read(lambda db: db.execute("SELECT id FROM runs").fetchall())
    assert main(["bench", "--resume", run_id]) == 0
    sent = [(each.path.endswith(IN_URL), each.json["mcp"]) for each in server.requests]
    assert sent == [(True, [{"token": IN_BODY}])] * 4
    assert "madeup" not in shown(capsys, tmp_path / "out") + contents(home)


def test_an_endpoints_url_and_auth_header_go_to_the_keyring(serve, memory_keyring, capsys, home):
    server = serve(ECHO)
    url, header = f"{server.url}?auth={IN_URL}", f"X-Auth: {IN_BODY}"
    assert main(["providers", "add", "mine", "--url", url, "--header", header]) == 0
    for command in (
        "race Hi --lane mine/m",
        "providers models mine",
        "providers",
        "inspect --curl",
    ):
        main(command.split())
    sent = [(each.path.endswith(IN_URL), each.headers["x-auth"]) for each in server.requests]
    assert sent == [(True, IN_BODY)] * 2
    assert "madeup" not in "".join(capsys.readouterr()) + contents(home)


@pytest.mark.parametrize("key", ["ollama", "lm-studio", "not-needed", "sk-no-key-required"])
def test_placeholder_keys_stay_in_answers(serve, monkeypatch, capsys, key):
    monkeypatch.setenv("MY_KEY", key)
    main(["race", "Hi", "--lane", serve(reply(f"run {key} serve")).lane(), "--key-env", "MY_KEY"])
    assert f"run {key} serve" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        'curl -H "Authorization: Bearer $OPENAI_API_KEY" -H "x-api-key: YOUR_API_KEY_1"',
        "Keys look like sk-... or sk-xxxxxxxxxxxxxxxxxxxxxxxx, or sk-proj-your-key-goes-here-123.",
        "api_key = os.getenv(K); api_key=settings.openai_api_key; api_key=key_v2_of_me()",
        "Explain authorization: role-based-access-control, and sk-learn-compatible-estimators.",
    ],
)
def test_talk_of_keys_is_no_key(text):
    assert SecretFinder().text(text) == text


@pytest.mark.parametrize(
    "prompt", [IN_PROMPT, f"curl -H 'x-api-key: {IN_BODY}' a.test", f"Is {IN_URL} valid?"]
)
def test_a_key_in_the_prompt_needs_a_flag(serve, monkeypatch, capsys, home, tmp_path, prompt):
    monkeypatch.setenv("MY_KEY", IN_URL)
    server = serve(reply("You said ", prompt))
    command = ["race", prompt, "--lane", server.lane(), "--key-env", "MY_KEY"]
    assert main(command) == 2 and not server.requests
    assert "--allow-key-in-prompt" in capsys.readouterr().err
    assert main([*command, "--allow-key-in-prompt"]) == 0
    assert server.requests[0].json["messages"][0]["content"] == prompt
    assert "madeup" not in shown(capsys, tmp_path / "out") + contents(home)


@pytest.mark.parametrize("answer, sent", [("r", "[key removed]"), ("s", IN_PROMPT), ("", None)])
def test_a_benchmark_asks_on_a_terminal(serve, monkeypatch, capsys, home, tmp_path, answer, sent):
    server = serve(reply("Hello ", IN_PROMPT))
    Path("plan.toml").write_text(
        f"lanes = ['{server.lane()}']\nrounds = 1\nwarmup = 0\n"
        f"[workload]\nprompt = 'Try {IN_PROMPT}'\nsystem = 'Use {IN_PROMPT}'"
    )
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: answer))
        patch.setattr(sys.stderr, "isatty", lambda: True)
        assert main(["bench", "plan.toml"]) == (0 if sent else 2)
    texts = [message["content"] for each in server.requests for message in each.json["messages"]]
    assert [text.endswith(sent) for text in texts] == ([True, True] if sent else [])
    assert "madeup" not in shown(capsys, tmp_path / "out") + contents(home)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("a token,\u00a0{}\tin prose", "eyJa1b2c3d4.eyJa.b"),
        ("open /a?key={} now", "a1b2c3d4e5f6g7h8"),
        ("send ApiKey : {} along", "a1b2c3d4e5f6"),
        ("X-Auth-Token:\n Bearer {}", "a1b2c3d4e5f6"),
    ],
)
def test_the_shortest_keys_are_found_among_other_words(text, key):
    finder = SecretFinder()
    assert key not in finder.text(text.format(key))
    assert list(finder.found.values()) == [key]
