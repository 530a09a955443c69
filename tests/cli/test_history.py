import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.support.chat import chunk, ending, words
from tests.support.records import record
from tests.support.server import HANG, head
from tpsgui.cli.consent import mention_retention
from tpsgui.cli.main import main
from tpsgui.prompts.prompt import Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.reports.race import markdown
from tpsgui.reports.request_json import result_of
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.store.history import History
from tpsgui.wording.explanations import RETENTION_NOTICE


@pytest.fixture
def good(serve, monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    return serve([head(), *words(30), ending(30)]).lane()


def test_a_race_moves_to_another_home_with_its_figures(good, json_of, tmp_path, monkeypatch):
    race, file = json_of("race", "Hi", "--lane", good, "--location", "Café"), tmp_path / "r.json"
    assert main(["history", "rename", race["id"][:6], "Final"]) == 0
    assert main(["export", race["id"], str(file)]) == 0
    monkeypatch.setenv("TPSGUI_HOME", str(tmp_path / "other"))
    assert main(["import", str(file), str(tmp_path / "missing.json")]) == 2
    assert json_of("history") == []
    assert main(["import", str(file)]) == main(["import", str(file)]) == 0
    (listed,) = json_of("history", "--search", "CAFÉ")
    assert (listed["id"], listed["name"]) == (race["id"], "Final")
    assert json_of("history", "show", race["id"]) == race | {"audience_choice": []}
    assert json_of("leaderboard")[0]["ttft_s"] == race["lanes"][0]["ttft_s"]
    assert main(["history", "delete", race["id"]]) == 0
    assert main(["export", race["id"], str(file)]) == 2


def test_a_private_race_prints_its_answer_and_saves_none(good, json_of):
    race = json_of("race", "Hi", "--lane", good, "--private")
    (saved,) = json_of("history", "show", race["id"])["lanes"]
    assert race["lanes"][0]["answer"] and saved == race["lanes"][0] | {"answer": ""}


def test_the_result_is_printed_though_it_cannot_be_saved(good, home, capsys):
    (home / "history.sqlite3").mkdir(parents=True)
    assert main(["race", "Hi", "--lane", good]) == 0
    printed = capsys.readouterr()
    assert "word word" in printed.out and "not saved" in printed.err


def test_killing_a_race_keeps_its_finished_lane(good, serve):
    hanging, history = serve([head(), chunk("a"), HANG]).lane(), History(pytest.fail)
    command = [sys.executable, "-m", "tpsgui", "race", "Hi", "--lane", good, hanging]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as racing:
        try:
            while not history.races() and racing.poll() is None:
                time.sleep(0.02)
        finally:
            racing.kill()
    done, cut = map(result_of, history.load(history.races()[0].id).lanes)
    assert (done["status"], done["output_tokens"], cut["status"]) == ("ok", 30, "cancelled")


def test_data_exports_do_not_load_qt(tmp_path):
    History(print).add([race := record()])
    script = f"""
import sys
from tpsgui.cli.main import main
for name in ("r.json", "r.csv", "r.md"):
    assert main(["export", "{race.id}", name]) == 0
assert "PySide6" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_ctrl_c_cancels_an_export(tmp_path, monkeypatch, capsys):
    def slow_writer(record, path, progress):
        progress(0.5)
        signal.raise_signal(signal.SIGINT)
        progress(0.6)

    History(print).add([race := record()])
    monkeypatch.setattr(markdown, "write", slow_writer)
    assert main(["export", race.id, str(tmp_path / "r.md")]) == 130
    assert capsys.readouterr().err == "Exporting: 50%\nCancelled. Nothing was written.\n"
    assert not list(tmp_path.glob("*.md"))


async def test_retention_is_mentioned_once_and_not_for_this_computer(capsys):
    said = []
    for host in ("127.0.0.1", "model.test", "model.test"):  # no job is sent
        with closing(Racer(print)) as racer:
            lane = parse_lane(f"openai-chat/m@https://{host}/v1")
            mention_retention(await racer.prepare([lane], [Prompt("Hi")], Options()))
        said.append(capsys.readouterr().err.strip())
    assert said == ["", RETENTION_NOTICE, ""]
