import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import head, response
from tpsgui.run import vocabulary as module
from tpsgui.run.vocabulary import Vocabulary
from tpsgui.system.errors import UserError


@pytest.fixture
def genuine(count_tokens):
    return Path(os.environ["TIKTOKEN_CACHE_DIR"], module.FILE_NAME)


async def found(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    vocabulary = Vocabulary()
    await vocabulary.find()
    return vocabulary


async def test_a_damaged_copy_leaves_estimates(home, monkeypatch):
    (home / "cache").mkdir(parents=True)
    (home / "cache" / module.FILE_NAME).write_text("half")
    vocabulary = await found(monkeypatch)
    assert vocabulary.count_tokens is None and "estimates" in vocabulary.status


async def test_a_wrong_or_missing_file_is_refused(home):
    for path, cause in ((Path(__file__), "not the o200k_base"), (home / "no", "Cannot read")):
        with pytest.raises(UserError, match=cause):
            await Vocabulary().install(path)
    assert not home.exists()


async def test_a_chosen_file_is_kept(genuine, monkeypatch):
    await (await found(monkeypatch)).install(genuine)
    assert (await found(monkeypatch)).count_tokens("hello world") == 2


async def test_a_download_is_checked_and_kept(genuine, serve, home, monkeypatch):
    monkeypatch.delenv("TPSGUI_NO_DOWNLOAD")
    for steps, works in ((response(200, "<html>"), False), ([head(), genuine.read_bytes()], True)):
        monkeypatch.setattr(module, "URL", serve(steps).url)
        assert bool((await found(monkeypatch)).count_tokens) is works
        assert (home / "cache" / module.FILE_NAME).exists() is works


def test_a_hanging_download_delays_neither_the_race_nor_the_exit(serve, monkeypatch):
    server = serve(head(), itertools.cycle([b"x", 0.1]))  # never idle enough to time out
    monkeypatch.delenv("TPSGUI_NO_DOWNLOAD")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    program = (
        "import sys; from tpsgui.run import vocabulary; from tpsgui.cli.main import main;"
        "vocabulary.URL = sys.argv[1];"
        "sys.exit(main(['race', 'hi', '--lane', 'demo/sprinter:tokens=20']))"
    )
    assert subprocess.run([sys.executable, "-c", program, server.url], timeout=60).returncode == 0
    assert server.requested.wait(60)
