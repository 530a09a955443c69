import openpyxl
import pytest
from PySide6.QtGui import QTextDocument

from tests.reports.test_bench_reports import exported
from tests.support.decisions import decided
from tests.support.results import START_S, noisy_results, results, sample, with_texts
from tpsgui.bench.workloads.vendor_check import vendor_check_cases
from tpsgui.decision.decision import decide
from tpsgui.drawing.rich_text import coloured, style_sheet
from tpsgui.drawing.theme import LIGHT
from tpsgui.grading.grade import Grade
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.model.plan import Slo, Workload
from tpsgui.reports.bench.inputs import ReportSource, Texts
from tpsgui.reports.exporting import export_report
from tpsgui.store.settings import settings_file
from tpsgui.ui.bench.vendor_table import CellButton
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.page import decision_page
from tpsgui.wording.table import TableCell

pytestmark = pytest.mark.usefixtures("qapp")


def three_vendors(location="", usd=1):
    """Cheap is wrong in 30 of 100 cases, and Dear costs nine times as much as Sound."""

    def one(lane, n):
        price = usd * (0.5, 1, 9)[lane]
        bill = Bill(Price(price, 4 * price, price / 10), 1200, 200, 1000)
        grade = Grade("wrong_answer" if lane == 0 and n < 30 else "right")
        return sample(lane, n, cost=Cost(bill.usd, "own", bill=bill), grade=grade)

    samples = [one(lane, n) for lane in range(3) for n in range(100)]
    plan = {"slo": Slo(first_answer_s=1), "prefer": "cost", "monthly_requests": 1_000_000}
    plan["workload"] = Workload(prompts="day.jsonl")
    return results(samples, ["Cheap", "Sound", "Dear"], location=location, **plan)


def test_the_page_gives_the_choice_the_saving_and_the_requests_at_fault():
    page = decision_page(decide(three_vendors()))
    assert page.advice.headline_parts[:2] == ("Choose ", "Sound")
    assert "$105,600 a year less" in page.advice.summary
    assert "Sound\tRecommended\tall\t100%\t100%\t$13,200 ($12,900 to $13,500)" in page.text
    rows = page.vendors.rows
    assert rows[2][3].link.requests == [list(range(1, 31))]
    assert all(cell.link for row in rows for cell in row[2:])
    assert [series.name for series in page.panels[0].series] == ["Sound", "Dear"]


def test_a_bare_plan_says_what_was_not_tested():
    page = decision_page(decide(results([sample(0), sample(1)], state="interrupted")))
    assert [heading.text for heading in page.vendors.headings[2:]] == [
        "Served in full",
        "Starts answering",
        "Finishes",
        "Writes",
    ]
    assert "no service level objective" in page.basis and "No answers were graded" in page.basis
    assert page.mark == "PROVISIONAL" and {row[1].text for row in page.vendors.rows} == {
        "Not decided yet"
    }


def test_locations_share_one_bill_and_each_section(tmp_path):
    runs = [with_texts(three_vendors("Oslo")), with_texts(three_vendors("Lima", usd=3))]
    report = exported(tmp_path / "r.html", *runs)
    assert all(amount in report for amount in ("$6,600", "$19,800", "$26,400"))
    assert report.count("<h2>Percentiles") == 1


def test_workbook_totals_are_formulas_of_the_prices_and_the_volume(tmp_path):
    path = tmp_path / "r.xlsx"
    export_report([with_texts(three_vendors())], path)
    stored, sheet = (
        openpyxl.load_workbook(path, data_only=only)["Costs"] for only in (True, False)
    )
    assert [cell.value for cell in stored[6][:6]] == pytest.approx(
        ["Sound", "Recommended", 1.1, 1100, 13_200, 0]
    )
    assert (sheet["B3"].value, [cell.value for cell in sheet[11][3:11]]) == (
        1_000_000,
        [1, 4, 0.1, None, 1200, 200, 1000, 0],
    )
    assert "C6*$B$3" in sheet["D6"].value and "AVERAGE(C11:C11)" in sheet["C6"].value
    assert "(H11-J11-K11)*D11+I11*E11" in sheet["C11"].value


def test_disagreements_show_the_expected_answer_and_each_reply(tmp_path):
    texts = Texts("Ask", "Reply", "", expected="Wombat")
    source = ReportSource(three_vendors(), lambda: iter([texts] * 300))
    report = exported(tmp_path / "r.html", source)
    assert "Wombat" in report and "[Wrong answer] Reply" in report


def test_a_sweep_of_rates_shows_what_each_vendor_holds(tmp_path):
    samples = [
        sample(
            lane,
            n,
            30 if lane and rate == 8 else 0.2,
            rate=rate,
            concurrency=0,
            started_s=START_S + n / rate,
        )
        for lane in (0, 1)
        for rate in (2, 4, 8)
        for n in range(200)
    ]
    run = results(samples, rate=[2, 4, 8], slo=Slo(first_answer_s=1))
    page = decision_page(decide(run))
    assert [str(heading) for heading in page.vendors.headings[3::3]] == [
        "Starts within 1 s (with 8 requests a second)",
        "Holds (requests a second)",
    ]
    assert [row[6].text for row in page.vendors.rows] == ["8+", "4"]
    front = exported(tmp_path / "r.html", with_texts(run)).partition("<nav>")[0]
    assert all(f">{words}</text>" in front for words in ("SLO", "Your peak", "lane1"))
    assert page.panels[0].limits[-1].value == 8


def checked(*faults, **plan):
    """Each of `faults` is a host's grade for every case of some kinds."""
    samples = [
        sample(
            *(lane, n),
            usd=0.001,
            grade=Grade(marks.get(case.kind, "right"), case.kind),
            error="timeout" if marks.get(case.kind) == "failed" else None,
        )
        for lane, marks in enumerate(faults)
        for n, case in enumerate(vendor_check_cases(1))
    ]
    return results(samples, workload=Workload(suite="vendor-check"), **plan)


@pytest.mark.parametrize(
    ("faults", "headline"),
    [
        ([{}], "lane0 is sound."),
        ([{}, {}], "Both hosts are sound."),
        ([{"Tool call": "no_call"}], "lane0 is not sound."),
        ([{"Long answer": "wrong_answer"}, {}], "lane1 is sound. lane0 is not sound."),
        ([{"Long answer": "failed"}], "lane0 is undecided."),
    ],
)
def test_the_vendor_check_judges_each_kind_of_case(faults, headline):
    assert decision_page(decide(checked(*faults))).advice.headline == headline


def test_the_vendor_checks_page_has_no_purchase_and_no_bill(tmp_path):
    run = checked({}, {"Tool call": "no_call"}, monthly_requests=1_000_000, prefer="cost")
    page = decision_page(decide(run))
    assert "lane1\tNot sound\tall\t0/20\t16/16\t14/14\t16/16\t10/10\t20/20\t4/4" in page.text
    assert "did not call the tool" in page.text and page.leader is None
    assert len(page.vendors.rows[1][3].link.requests[0]) == 20
    assert "$" not in page.text and "mild quantisation" in page.text
    report = exported(tmp_path / "r.html", with_texts(run))
    assert not any(words in report for words in ("Choose", "a year", "Per month", "$12,000"))


def test_answers_cut_by_the_plans_own_limit_get_a_caveat():
    cut = sample(grade=Grade("wrong_answer"), figures={"warnings": ("hit_token_limit",)})
    assert "1 answer from lane0 reached the token limit" in " ".join(caveat_texts(decided([cut])))


def test_a_report_on_the_line_up_has_the_colours_that_the_window_shows(tmp_path):
    run = three_vendors()
    with settings_file(print).editing() as settings:
        settings.lanes = [lane.as_lane() for lane in run.plan.plan_lanes]
        settings.lane_colours = [0, 4, 5]
    report = exported(tmp_path / "r.html", with_texts(run))
    assert f'<span style="color: {LIGHT.lane(4)}">Sound</span>' in report
    assert LIGHT.lane(1) not in report
    other = exported(tmp_path / "r.html", with_texts(noisy_results(2)))
    assert LIGHT.lane(1) in other and LIGHT.lane(4) not in other


def test_the_vendors_name_is_as_large_as_the_rest_of_a_printed_headline():
    text = QTextDocument(defaultStyleSheet=style_sheet(LIGHT, 8))
    text.setHtml(f'<p class="title">Move to {coloured("Sound", LIGHT.lane(1))} now</p>')
    assert [each.format.fontPointSize() for each in text.begin().textFormats()] == [15.2] * 3


def test_a_long_name_keeps_its_host_whole_in_a_narrow_table():
    name = CellButton(TableCell("Together · gpt-oss-120b", lane=0), False, LIGHT, 38)
    name.resize(name.minimumSizeHint())
    assert name.lines() == ("Together", "gpt-oss-120b")
    name.resize(name.sizeHint())
    assert name.lines() == ("Together · gpt-oss-120b", "")
