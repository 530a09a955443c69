"""The report as an Excel workbook: the summary to read, then numbers to work with."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from tpsgui.bench.analysis.answer_tables import decision_table
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.metrics import metrics_for
from tpsgui.bench.analysis.tables import tables
from tpsgui.drawing.theme import LIGHT
from tpsgui.reports.bench.cost_sheet import fill_costs
from tpsgui.reports.bench.csv_export import COLUMNS, request_rows
from tpsgui.reports.bench.document import SIMULATED_MARK, title_of
from tpsgui.reports.bench.inputs import Run
from tpsgui.reports.bench.method import tested
from tpsgui.reports.spreadsheets import write_row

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


def _results(runs: Sequence[Run]) -> Iterator[tuple[object, ...]]:
    for run in runs:
        results = run.analysis.results
        for cell in run.analysis.cells:
            lane, slo, costs = results.lanes[cell.lane], cell.slo, cell.costs
            parts = (*cell.distributions.values(), costs)
            yield (
                *(lane.label, lane.simulated, results.location),
                *(cell.setting.concurrency or None, cell.setting.input_length),
                *(cell.requests, cell.errors.total(), *map(cell.median, run.analysis.metrics)),
                cell.aggregate_tokens_per_s,
                *((slo.status, slo.share) if slo else (None, None)),
                *((costs.per_thousand_usd, costs.per_month_usd) if costs else (None, None)),
                cell.aggregate_is_estimate or any(part and part.estimate for part in parts),
                cell.setting.rate,
            )


def _statistics(runs: Sequence[Run]) -> Iterator[tuple[object, ...]]:
    for run in runs:
        results = run.analysis.results
        for cell in run.analysis.cells:
            lane = results.lanes[cell.lane]
            for key, found in cell.distributions.items():
                for percent, figure in found.percentiles.items():
                    yield (
                        *(lane.label, lane.simulated, results.location),
                        *(cell.setting.concurrency or None, cell.setting.input_length, key),
                        *(len(found.ordered), percent, figure.value, figure.low, figure.high),
                        *(figure.supported, found.estimate, cell.setting.rate),
                    )


def _summary(
    runs: Sequence[Run], locations: Locations, decision: Decision
) -> Iterator[tuple[str, Sequence[str]]]:
    yield "title", [title_of(runs)]
    if any(run.analysis.simulated for run in runs):
        yield "strong", [SIMULATED_MARK]
    first, several = runs[0].analysis, len(runs) > 1
    if not decision.is_check:
        yield "note", ["As measured. To try other prices or another volume, use the Costs sheet."]
    yield "strong", [decision.headline]
    for sentence in (*decision.sentences, *(locations.caveats if several else first.caveats)):
        yield "", [sentence]
    found = [decision_table(decision), *(locations.tables if several else tables(first))]
    for table in (*found, *(table for run in runs for table in tested(run))):
        if table.rows:
            yield "", []
            yield "strong", [table.title]
            yield "header", [title.removeprefix(">") for title in table.columns]
            yield from (("cell", row) for row in table.rows)
            yield "note", [table.note]


def _lines_in(cell: str) -> int:
    return sum(len(textwrap.wrap(part, _SUMMARY_WIDTH)) for part in cell.split("\n")) or 1


def write(runs: Sequence[Run], path: Path) -> None:
    # XlsxWriter spools rows to files, and deletes them only if it gets to the end.
    with TemporaryDirectory(prefix="tpsgui-") as spool:
        book = Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": spool})
        try:
            _fill(book, runs)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):  # a full disk
                    sheet.row_data_fh.close()  # Windows deletes no file that is open


def _fill(book: Any, runs: Sequence[Run]) -> None:
    styles = {
        "title": book.add_format({"bold": True, "font_size": 16}),
        "strong": book.add_format({"bold": True, "font_size": 12}),
        "header": book.add_format({"bold": True, "bg_color": LIGHT.raised}),
        "cell": book.add_format({"text_wrap": True, "valign": "top"}),
        "note": book.add_format({"font_color": LIGHT.muted}),
    }

    def add_sheet(name: str) -> Any:
        sheet = book.add_worksheet(name)
        if any(run.analysis.simulated for run in runs):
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

    locations = Locations([run.analysis for run in runs])
    decision = locations.recommendation
    summary = add_sheet("Summary")
    summary.set_column(0, 10, _SUMMARY_WIDTH)
    summary.hide_gridlines(2)
    summary.set_landscape()
    summary.fit_to_pages(1, 0)
    for number, (style, row) in enumerate(_summary(runs, locations, decision)):
        if style == "cell":  # LibreOffice does not grow a row to fit its wrapped text
            summary.set_row(number, min(_TALLEST_ROW_PT, _LINE_PT * max(map(_lines_in, row))))
        write_row(summary, number, row, styles.get(style))
    if decision.vendors and not decision.is_check:
        fill_costs(book, add_sheet("Costs"), runs, decision)
    add_data("Results", _RESULTS, _results(runs))
    add_data("Percentiles", _STATISTICS, _statistics(runs))
    add_data("Requests", COLUMNS, request_rows(runs))
