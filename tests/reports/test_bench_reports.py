import csv
import io
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from rich.console import Console

from tests.support.results import noisy_results, results, sample, with_texts
from tpsgui.cli.bench_summary import print_summary
from tpsgui.decision.decision import decide
from tpsgui.model.plan import Schedule, Slo, Workload
from tpsgui.reports.exporting import export_report
from tpsgui.reports.formats import REPORT_FORMATS
from tpsgui.system.errors import UserError

pytestmark = pytest.mark.usefixtures("qapp")

MARKUP = "<script>alert(1)</script>"


def text_of(path):
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return "".join(book.read(name).decode() for name in book.namelist())
    if path.suffix == ".pdf":
        if not shutil.which("pdftotext"):
            pytest.skip("pdftotext (Poppler) is not installed")
        return subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8")
    return path.read_text(encoding="utf-8-sig")


def exported(path, *runs):
    export_report(runs, path)
    return text_of(path)


@pytest.mark.parametrize("suffix", [".html", ".pdf"])
def test_a_full_report_has_every_section(tmp_path, suffix):
    plan = {"concurrency": [1, 2], "workload": Workload([100, 9000]), "schedule": Schedule(60)}
    run = with_texts(noisy_results(rounds=6, repeats=2, slo=Slo(total_s=3), **plan))
    report = exported(tmp_path / f"r{suffix}", run)
    titles = "Met the SLO|Caveats|Speed against cost|distribution|Finish time by answer length|"
    titles += "Under load|Reading speed|hour of day|Failures|side by side|What was tested|Formulas"
    assert [title for title in titles.split("|") if title not in report] == []
    assert "SIMULATED" not in report


def test_every_pdf_page_is_numbered_and_marked_simulated(tmp_path):
    run = with_texts(noisy_results(16, rounds=6, simulated=[1]))
    pages = exported(tmp_path / "r.pdf", run).split("\f")[:-1]
    assert all(title in pages[0] for title in ("Too few rounds", "lane15", "caveats"))
    for number, page in enumerate(pages, start=1):
        assert "SIMULATED DATA" in page
        assert f"Page {number} of {len(pages)}" in page


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
@pytest.mark.parametrize("samples", [[], [sample(error="auth")], [sample(usd=0)]])
def test_runs_with_little_in_them_export(tmp_path, suffix, samples):
    run = with_texts(results(samples, state="interrupted"))
    assert "lane" in exported(tmp_path / f"r{suffix}", run, run)


def test_markup_stays_text(tmp_path):
    run = with_texts(results([sample()], [MARKUP], title=MARKUP, location=MARKUP), MARKUP, MARKUP)
    page = exported(tmp_path / "r.html", run)
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert MARKUP in exported(tmp_path / "r.pdf", run)


def test_spreadsheets_hold_every_request_and_no_formula(tmp_path):
    run = with_texts(noisy_results(labels=["{=1}", "b", "c"]), "=1+1", "<r><t>x</t></r>")
    rows = list(csv.DictReader(io.StringIO(exported(tmp_path / "r.csv", run))))
    assert [row["prompt"] for row in rows] == ["'=1+1"] * 60
    export_report([run], tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    header, first, *others = book["Requests"].values
    first = dict(zip(header, first, strict=True))
    assert (first["prompt"], first["answer"].strip()) == ("=1+1", "<r><t>x</t></r>")
    assert first["ttft_s"] == pytest.approx(run[0].samples[0].figures.ttft_s)
    assert len(others) == 59
    header, first, *_ = book["Results"].values
    assert dict(zip(header, first, strict=True))["usd_per_1000_requests"] == pytest.approx(2)
    formulas = [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert all(c.parent.title == "Costs" and c.value.startswith("=IF(") for c in formulas)


def test_locations_share_page_one(tmp_path):
    runs = [with_texts(noisy_results(location=place)) for place in ("Oslo", "Lima")]
    front = exported(tmp_path / "r.pdf", *runs).split("\f")[0]
    assert all(words in front for words in ("lane0 is the fastest", "Oslo", "Lima"))
    assert "every test in every location" in front and "one place" not in front


@pytest.mark.parametrize(("name", "cause"), [("r.doc", "format"), ("no/r.pdf", "Cannot write")])
def test_a_bad_path_is_explained(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        export_report([with_texts(noisy_results())], tmp_path / name)


def test_the_terminal_gets_plain_text():
    output = io.StringIO()
    decision = decide(noisy_results(labels=["[red]a\x1b[2J", "b", "c"]))
    print_summary(decision, Console(file=output, width=200, color_system=None))
    assert "[red]a is the fastest" in output.getvalue()
    assert "\x1b" not in output.getvalue()
