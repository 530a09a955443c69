"""Exports leave no text behind, and text cannot steer a terminal or reverse our words."""

import tempfile

import pytest

from tests.support.chat import reply
from tpsgui.cli.main import main
from tpsgui.measure.events import End
from tpsgui.reports.exporting import export_runs
from tpsgui.reports.spreadsheets import write_csv
from tpsgui.store.history import History
from tpsgui.text.failures import failure_message
from tpsgui.text.phrases import printable


def test_csv_loses_whole_escape_sequences(tmp_path):
    write_csv(tmp_path / "a.csv", ["a"], [["\x1b[31m=red\x1b[0m\x1b]0;title\x07 text"]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == "a\n'=red text\n"


@pytest.mark.parametrize("control", "\u202e\u202b\u2067")
def test_an_error_cannot_reverse_the_advice(control):
    assert failure_message(End(0, "error", "server", f"Oops{control}")).startswith("Oops. The ")


def test_right_to_left_text_is_kept():
    text = "שלום\u200f \u2067مرحبا 12\u2069 \u202bעולם!\u202c می\u200cخواهم"  # noqa: RUF001
    assert printable(text) == text


def test_a_cancelled_workbook_leaves_nothing(serve, tmp_path, monkeypatch):
    plan = tmp_path / "plan.toml"
    plan.write_text(f"lanes = ['{serve(reply('a', 'b')).lane()}']\nrounds = 1\nwarmup = 0")
    main(["bench", str(plan)])
    history, temp = History(print), tmp_path / "temp"
    temp.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp))

    def cancel(share):
        assert any(temp.iterdir())
        raise SystemExit

    with pytest.raises(SystemExit):
        export_runs(history.latest("benchmark", 1), temp / "a.xlsx", progress=cancel)
    assert not any(temp.iterdir())
