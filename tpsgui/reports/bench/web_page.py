"""A report as one HTML file that loads nothing and runs nothing."""

from dataclasses import replace
from pathlib import Path

import jinja2

from tpsgui.drawing.charts.svg import chart_svg
from tpsgui.drawing.theme import WARNING_TINT, Theme
from tpsgui.reports.bench.document import Document, document_of
from tpsgui.reports.bench.inputs import BenchReport
from tpsgui.reports.headless import application
from tpsgui.system.paths import resource
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import printable
from tpsgui.wording.table import TICKS

_CHART_SIZE = (440, 250)


def _source(name: str) -> str:
    return resource("report").joinpath(name).read_text(encoding="utf-8")


def write_document(document: Document, theme: Theme, path: Path) -> None:
    application()
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        document=document,
        theme=theme,
        warning_tint=WARNING_TINT,
        ticks=TICKS,
        lane_letter=lane_letter,
        chart_svg=lambda chart: chart_svg(chart, replace(theme, card=theme.page), _CHART_SIZE),
        kind=lambda block: type(block).__name__,
    )
    path.write_text(page, encoding="utf-8")


def write(report: BenchReport, path: Path) -> None:
    write_document(document_of(report), report.theme, path)
