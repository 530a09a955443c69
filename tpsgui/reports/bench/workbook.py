"""The report as an Excel workbook: the summary to read, then numbers to work with."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.metrics import metrics_for
from tpsgui.drawing.theme import LIGHT
from tpsgui.reports.bench.cost_sheet import fill_costs
from tpsgui.reports.bench.csv_export import COLUMNS, request_rows
from tpsgui.reports.bench.document import SIMULATED_MARK, title_of
from tpsgui.reports.bench.inputs import BenchReport, ReportRun
from tpsgui.reports.bench.method import tested
from tpsgui.reports.spreadsheets import write_row
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.details import detail_tables
from tpsgui.wording.bench.page import decision_page

_ROWS_IN_A_SHEET = 1_048_576
_SUMMARY_WIDTH, _LINE_PT, _TALLEST_ROW_PT = 30, 15, 409
_STATISTICS = (
    *("lane", "simulated", "location", "concurrency", "planned_input_tokens", "metric", "n"),
    *("percentile", "value", "low_95", "high_95", "supported", "estimated", "rate"),
)
_RESULTS = (
    *("lane", "simulated", "location", "concurrency", "planned_input_tokens", "requests", "failed"),
    *(f"median_{key}" for key in metrics_for(1)),
    *("aggregate_tokens_per_s", "slo", "slo_attainment", "usd_per_1000_requests", "usd_per_month"),
    "any_estimated",
    "rate",
)


def _number_format(column: str) -> str:
    """It only rounds what is shown."""
    if "usd" in column:
        return "0.00####"
    if column.endswith("_per_s"):
        return "0.0"
    return "0.000" if column.endswith(("_s", "value", "_95", "attainment")) else "General"


def _opening(run: ReportRun, cell: Cell) -> tuple[object, ...]:
    results, stage = run.findings.results, cell.stage
    lane = results.lanes[cell.lane]
    return (
        lane.label,
        lane.simulated,
        results.location,
        stage.concurrency or None,
        stage.input_length,
    )


def _results(report: BenchReport) -> Iterator[tuple[object, ...]]:
    monthly = report.decision.contest.monthly_requests
    for run in report.runs:
        for cell in run.findings.cells:
            slo, cost = cell.slo, cell.cost
            estimates = [each.estimate for each in cell.distributions.values()]
            yield (
                *_opening(run, cell),
                cell.requests,
                cell.errors.total(),
                *map(cell.median, run.findings.metrics),
                cell.aggregate_tokens_per_s,
                slo.status if slo else None,
                slo.share if slo else None,
                1000 * cost.usd if cost else None,
                monthly * cost.usd if cost and monthly else None,
                any([cell.aggregate_is_estimate, cost and cost.is_estimate, *estimates]),
                cell.stage.rate,
            )


def _statistics(report: BenchReport) -> Iterator[tuple[object, ...]]:
    for run in report.runs:
        for cell in run.findings.cells:
            for key, found in cell.distributions.items():
                for percent, figure in found.percentiles.items():
                    which = (*_opening(run, cell), key, len(found.ordered), percent)
                    measured = (figure.value, figure.low, figure.high, figure.supported)
                    yield (*which, *measured, found.estimate, cell.stage.rate)


def _summary(report: BenchReport) -> Iterator[tuple[str, Sequence[str]]]:
    decision, page = report.decision, decision_page(report.decision)
    yield "title", [title_of(report)]
    if report.simulated:
        yield "strong", [SIMULATED_MARK]
    yield "note", [page.context]
    if not decision.contest.is_check:
        yield "note", ["To try other prices or another volume, use the Costs sheet."]
    yield "strong", [page.advice.headline]
    for sentence in (*page.advice.sentences, *caveat_texts(decision)):
        yield "", [sentence]
    method = (table for run in report.runs for table in tested(run))
    for table in (page.vendors, *detail_tables(decision), *method):
        if table.rows:
            yield "", []
            yield "strong", [table.title]
            yield "header", [*map(str, table.headings)]
            yield from (("cell", row) for row in table.texts)
            yield "note", [table.note]


def _lines_in(cell: str) -> int:
    return sum(len(textwrap.wrap(part, _SUMMARY_WIDTH)) for part in cell.split("\n")) or 1


def write(report: BenchReport, path: Path) -> None:
    # XlsxWriter spools rows to files, and deletes them only if it gets to the end.
    with TemporaryDirectory(prefix="tpsgui-") as spool:
        book = Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": spool})
        try:
            _fill(book, report)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):  # a full disk
                    sheet.row_data_fh.close()  # Windows deletes no file that is open


def _fill(book: Any, report: BenchReport) -> None:
    styles = {
        "title": book.add_format({"bold": True, "font_size": 16}),
        "strong": book.add_format({"bold": True, "font_size": 12}),
        "header": book.add_format({"bold": True, "bg_color": LIGHT.raised}),
        "cell": book.add_format({"text_wrap": True, "valign": "top"}),
        "note": book.add_format({"font_color": LIGHT.muted}),
    }

    def add_sheet(name: str) -> Any:
        sheet = book.add_worksheet(name)
        if report.simulated:
            sheet.set_header(f"&C{SIMULATED_MARK}")
        return sheet

    def add_data(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        for index, row in enumerate(rows):
            part, number = divmod(index, _ROWS_IN_A_SHEET - 1)
            if number == 0:
                sheet = add_sheet(f"{name} {part + 1}" if part else name)
                for column, title in enumerate(columns):
                    width = 30 if title in ("lane", "metric") else max(12, len(title) + 4)
                    style = book.add_format({"num_format": _number_format(title)})
                    sheet.set_column(column, column, width, style)
                sheet.freeze_panes(1, 1)
                sheet.autofilter(0, 0, 0, len(columns) - 1)
                write_row(sheet, 0, columns, styles["header"])
            write_row(sheet, number + 1, row)

    summary = add_sheet("Summary")
    summary.set_column(0, 10, _SUMMARY_WIDTH)
    summary.hide_gridlines(2)
    summary.set_landscape()
    summary.fit_to_pages(1, 0)
    for number, (style, row) in enumerate(_summary(report)):
        if style == "cell":  # LibreOffice does not grow a row to fit its wrapped text
            summary.set_row(number, min(_TALLEST_ROW_PT, _LINE_PT * max(map(_lines_in, row))))
        write_row(summary, number, row, styles.get(style))
    if report.decision.vendors and not report.decision.contest.is_check:
        fill_costs(book, add_sheet("Costs"), report)
    add_data("Results", _RESULTS, _results(report))
    add_data("Percentiles", _STATISTICS, _statistics(report))
    add_data("Requests", COLUMNS, request_rows(report.runs))
