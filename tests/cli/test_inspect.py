import shutil
import subprocess

import pytest

from tests.support import chat
from tests.support.server import response
from tpsgui.cli.main import main

KEY = "sk-made-up-0123456789abcdef"


def test_the_latest_race_is_inspected(serve, capsys):
    assert main(["inspect"]) == 2
    refusal = response(401, {"error": {"message": "Wrong \x1b[2Jkey"}})
    main(["race", "Hi", "--lane", serve(chat.reply("Hello")).lane(), serve(refusal).lane()])
    capsys.readouterr()
    assert main(["inspect", "--events"]) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("First token", "'Hello'", "No key was sent. HTTP 401"))
    assert "\x1b" not in said


@pytest.mark.skipif(not shutil.which("curl") or not shutil.which("sh"), reason="needs curl and sh")
def test_the_curl_command_sends_the_same_request_and_shows_no_key(serve, capsys, monkeypatch):
    server = serve(chat.reply("Hello"))
    monkeypatch.setenv("API_KEY", KEY)
    main(["race", "It's $HOME", "--lane", server.lane(), "--key-env", "API_KEY"])
    capsys.readouterr()
    assert main(["inspect", "--curl", "--key-env", "API_KEY"]) == 0
    command = capsys.readouterr().out
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    ours, curls = server.requests
    assert KEY not in command and curls.json == ours.json
    assert curls.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(("flags", "cause"), [([], "simulated"), (["--private"], "private")])
def test_curl_says_why_there_is_no_request(capsys, flags, cause):
    main(["race", "Hi", "--lane", "demo/sprinter:tokens=1", *flags])
    capsys.readouterr()
    assert main(["inspect", "--curl"]) == 2 and cause in capsys.readouterr().err
