"""The report as one HTML file that loads nothing and runs nothing."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from tpsgui.drawing.charts.svg import chart_svg
from tpsgui.reports.bench import look
from tpsgui.reports.bench.document import document_of
from tpsgui.reports.bench.inputs import Run
from tpsgui.reports.headless import application
from tpsgui.system.paths import resource
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import printable


def _source(name: str) -> str:
    return resource("report").joinpath(name).read_text(encoding="utf-8")


def write(runs: Sequence[Run], path: Path) -> None:
    application()
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        look=look,
        theme=runs[0].theme,
        lane_letter=lane_letter,
        chart_svg=chart_svg,
        kind=lambda block: type(block).__name__,
    )
    page = environment.get_template("report.html").render(document=document_of(runs))
    path.write_text(page, encoding="utf-8")
