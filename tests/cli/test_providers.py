import io
import json

import pytest

from tests.support import chat
from tests.support.server import response
from tpsgui.cli.main import main

KEY = "sk-made-up-0123456789abcdef"


def pipe(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_an_endpoint_is_set_up_raced_and_removed(serve, memory_keyring, monkeypatch, capsys, home):
    models = response(200, {"data": [{"id": "m\x1b[2J"}]})
    server = serve(lambda request: models if request.method == "GET" else chat.reply("Hi"))
    pipe(monkeypatch, "tenant-secret-1\n")
    flags = ["--url", server.url + "/", "--header", "X-Team: red", "--secret-header", "X-Tenant"]
    assert main(["providers", "add", "mine", *flags]) == 0
    pipe(monkeypatch, f" {KEY} \r\n")
    assert main(["providers", "key", "mine"]) == 0
    assert main(["providers", "models", "mine"]) == 0
    assert main(["race", "hi", "--lane", "mine/m", "--extra", '{"top_p": 0.5}']) == 0
    sent = server.requests[-1]
    assert sent.json["top_p"] == 0.5
    assert [sent.headers[name] for name in ("authorization", "x-team", "x-tenant")] == [
        f"Bearer {KEY}",
        "red",
        "tenant-secret-1",
    ]
    printed = "".join(capsys.readouterr()) + (home / "providers.json").read_text()
    assert not any(hidden in printed for hidden in (KEY, "tenant-secret", "\x1b"))
    assert main(["providers", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["key_source"] == "the system keyring"
    assert main(["providers", "remove", "mine"]) == 0
    assert memory_keyring.secrets == {}
    assert main(["race", "hi", "--lane", "mine/m"]) == 2


def test_without_a_keyring_the_terminal_names_the_variable(monkeypatch, capsys):
    pipe(monkeypatch, KEY)
    assert main(["providers", "key", "openai"]) == 1
    assert "OPENAI_API_KEY" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("add mine", "needs --url"),
        ("add mine --url localhost:8000", "must start with http"),
        ("add mine --url http://127.0.0.1:1 --protocol telex", "protocol must be"),
        (f"add mine --url http://127.0.0.1:1 --header X-Api-Key:{KEY}", "--secret-header"),
        (f"add mine --url http://127.0.0.1:1?api_key={KEY}", "holds a password or key"),
        ("add azure", "needs its"),
        ("add groq --set region=x", "no setting region"),
        ("key nobody", "no provider"),
    ],
)
def test_bad_input_is_named_and_saves_nothing(arguments, cause, capsys, home):
    assert main(["providers", *arguments.split()]) == 2
    message = capsys.readouterr().err
    assert cause in message and KEY not in message
    assert not (home / "providers.json").exists()


@pytest.mark.parametrize("flag", ["--header=X-Auth: hunter2-hunter2", "--secret-header=X-Auth"])
def test_without_a_keyring_a_secret_header_gets_a_next_step(flag, monkeypatch, capsys):
    pipe(monkeypatch, "hunter2-hunter2")
    assert main(["providers", "add", "lab", "--url", "http://127.0.0.1:9/v1", flag]) == 2
    said = capsys.readouterr().err
    assert "nothing was saved. Unlock or install a keyring" in said
    assert "hunter2" not in said
