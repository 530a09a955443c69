"""The parts that most of a run's tables share."""

from collections.abc import Iterable, Sequence

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import Distribution, Metric
from tpsgui.model.names import lane_names
from tpsgui.model.stages import Stage
from tpsgui.text.formatting import DASH, count
from tpsgui.wording.bench.measures import metric_text
from tpsgui.wording.table import Table, TableCell

UNSUPPORTED_NOTE = "† Too few rounds to support this percentile."
LaneRow = tuple[int, Stage | None, Sequence[str | TableCell]]


def stage_cells(run: Findings, stage: Stage) -> dict[str, str]:
    """By heading. Only what the plan sets."""
    cells = {}
    if run.plan.input_lengths[1:]:
        cells[">Tokens in"] = count(stage.input_length)
    if not run.load.is_plain:
        cells[f">{run.load.title}"] = (
            f"{stage.load:,.4g}" if stage.load < 1e3 else count(stage.load)
        )
    return cells


def by_lane(
    run: Findings, key: str, title: str, headings: Sequence[str], rows: Iterable[LaneRow], note: str
) -> Table:
    """Each row opens with its vendor and, if it has one, its stage."""
    names, ordered = lane_names(run.results), sorted(rows, key=lambda row: row[0])
    staged = next((stage_cells(run, stage) for _, stage, _ in ordered if stage), {})
    made = (
        [
            TableCell(names[lane], lane=lane),
            *(stage_cells(run, stage).values() if stage else ()),
            *cells,
        ]
        for lane, stage, cells in ordered
    )
    return Table.of(key, title, ["Vendor", *staged, *headings], made, note)


def figure_cell(
    metric: Metric, found: Distribution, at: int = 50, with_range: bool = False
) -> TableCell:
    if (figure := found.percentiles.get(at)) is None:
        return TableCell(DASH)
    text = metric_text(metric, figure.value, found.estimate)
    if not figure.supported:
        return TableCell(f"{text}†")
    ends = f"{metric_text(metric, figure.low)} – {metric_text(metric, figure.high)}"
    return TableCell(text, ends if with_range else "")
