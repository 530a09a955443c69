import codecs
import csv
import json
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.records import record, without_text
from tests.support.timelines import ending, finished, progress_at, stream, timeline, usage
from tpsgui.measure.events import Text
from tpsgui.model.round import Round
from tpsgui.racing.snapshot import snapshots
from tpsgui.reports.exporting import export_race
from tpsgui.reports.race import json_export
from tpsgui.reports.race.markdown import standings_markdown
from tpsgui.store.history import History
from tpsgui.store.settings import settings_file
from tpsgui.system.errors import UserError

SAMPLE = Path(__file__).parents[1] / "fixtures" / "export-v1.json"
LANE = ("races", 0, "lanes", 0)


def changed(tmp_path, place, value):
    content = json.loads(SAMPLE.read_bytes())
    reduce(getitem, place[:-1], content)[place[-1]] = value
    (tmp_path / "changed.json").write_text(json.dumps(content))
    return tmp_path / "changed.json"


def test_json_comes_back_whole_even_after_a_windows_editor(tmp_path):
    held_back = timeline(
        stream(1, 9, 30),
        replace(usage(31), at_s=9),
        Text(8, "answer", "<"),
        [replace(e, at_s=9) for e in ending()],
    )
    race, path = record(held_back, prompt="é\r\n😀", title="t"), tmp_path / "race.JSON"
    for each in (race, without_text(race)):
        export_race(each, path)
        edited = json.dumps(json.loads(path.read_bytes()), indent=1).replace("\n", "\r\n")
        path.write_bytes(codecs.BOM_UTF8 + edited.encode())
        assert json_export.read(path) == [each]


@pytest.mark.parametrize(
    ("place", "value", "fault"),
    [
        (("version",), 2, "newer"),
        (("version",), "1", "version"),
        (("races", 0, "id"), "../x", "UUID"),
        (("races", 0, "created_at"), "2026-01-01T00:00", "offset"),
        (("races", 0, "lanes"), [], "1 to 16"),
        (("races", 0, "private"), True, "private"),
        ((*LANE, "label"), 7, "label"),
        ((*LANE, "simulated"), False, "simulated"),
        ((*LANE, "events"), [], "end"),
        ((*LANE, "events", 3, "at_s"), 0.1, "out of order"),
        ((*LANE, "events", 3, "at_s"), float("nan"), "malformed"),
        ((*LANE, "events", 1, "at_s"), 1e-300, "clock"),
        ((*LANE, "events", 3, "standard_tokens"), -999, "count"),
        ((*LANE, "evidence", "asked_tokens"), -1, "evidence"),
    ],
)
def test_a_bad_import_names_its_fault(tmp_path, place, value, fault):
    with pytest.raises(UserError, match=fault) as refusal:
        json_export.read(changed(tmp_path, place, value))
    assert fault in str(refusal.value).replace(str(tmp_path), "")


def test_other_files_are_told_from_exports(tmp_path, monkeypatch):
    path = tmp_path / "x.json"
    faults = {
        b'{"id": "x", "lanes": [{}]}': "race --json",
        b"[]": "history --json",
        b"{}": "not an export",
        b"": "truncated",
        SAMPLE.read_bytes()[:500]: "truncated",
        b'{"a":' * 100_000: "not a sound",
        "{}".encode("utf-16"): "UTF-8",
    }
    for content, fault in faults.items():
        path.write_bytes(content)
        with pytest.raises(UserError, match=fault):
            json_export.read(path)
    monkeypatch.setattr(json_export, "MAX_EXPORT_BYTES", 100)
    with pytest.raises(UserError, match="limit"):
        json_export.read(SAMPLE)


def places_in(value, place=()):
    if isinstance(value, dict | list):
        keys = (
            value
            if isinstance(value, dict)
            else [n for n in range(len(value)) if n < 3 or n > len(value) - 5]
        )
        for key in keys:
            yield (*place, key)
            yield from places_in(value[key], (*place, key))


def test_whatever_is_accepted_can_be_shown_and_saved(tmp_path):
    accepted = []
    for place in places_in(json.loads(SAMPLE.read_bytes())):
        for value in (0, -1, 1e-320, 1e308, 10**12, 10**400, "", None):
            with suppress(UserError):
                accepted += json_export.read(changed(tmp_path, place, value))
    for number, race in enumerate(accepted):
        accepted[number] = Round(replace(race.run, id=f"{number:08}{race.id[8:]}"), race.lanes)
        assert standings_markdown(race)
        for now_s in (0.1, 0.6, 0.9):
            assert snapshots([progress_at(lane, now_s) for lane in race.lanes])
    history = History(pytest.fail)
    assert history.add(accepted) == len(accepted) > 50
    assert history.leaderboard(simulated=True)


def test_csv_keeps_formulas_as_text_and_unknowns_empty(tmp_path):
    long_reply = timeline(Text(1, "answer", '-1,"é"\n' + "😀" * 20_000), ending(), simulated=True)
    export_race(
        record(finished(0.5, 50, 40, label="=1+1"), long_reply, prompt=" @x"), tmp_path / "r.csv"
    )
    assert (tmp_path / "r.csv").read_bytes().startswith(codecs.BOM_UTF8)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        one, two = csv.DictReader(file)
    assert (one["lane"], one["prompt"], one["ttft_s"], one["rank"]) == ("'=1+1", "' @x", "0.5", "1")
    assert (one["simulated"], two["simulated"], two["tokens_per_s"]) == ("FALSE", "TRUE", "")
    assert two["answer"].startswith('\'-1,"é"\n') and two["answer"].endswith("😀… [cut short]")
    assert len(two["answer"].encode("utf-16-le")) // 2 <= 32_767


def test_markdown_ranks_and_escapes():
    slow, fast = finished(1, 10, 40, label="a|b\n<i>[x](y)"), finished(1, 99, 40, simulated=True)
    lines = standings_markdown(record(slow, fast, prompt="*hi*"), 100).splitlines()
    assert lines[0] == r"### \*hi\*" and "100 tokens take" in lines[2]
    assert lines[4].startswith("| 1 | lane (simulated) |") and "| ≈ 2.00 s |" in lines[4]
    assert lines[5].startswith(r"| 2 | a\|b \<i\>\[x\](y) |")


def test_a_cancelled_or_failed_export_leaves_the_old_file(tmp_path):
    def cancel(share):
        raise KeyboardInterrupt

    (old := tmp_path / "old.md").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export_race(record(), old, cancel)
    for path, fault in (
        (tmp_path / "no" / "x.csv", "No such file"),
        (old / "x.md", "Cannot write"),
        (tmp_path / "x.unknown", "format"),
    ):
        with pytest.raises(UserError, match=fault):
            export_race(record(), path)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_a_markdown_file_ranks_for_the_length_chosen_in_the_window(tmp_path):
    with settings_file(print).editing() as settings:
        settings.answer_tokens = 50
    export_race(record(), tmp_path / "r.md")
    assert "50 tokens take" in (tmp_path / "r.md").read_text(encoding="utf-8")
