"""Tables of right answers by kind and by case, and of what hosts of one model counted."""

from tpsgui.analysis.accuracy import correct_share
from tpsgui.analysis.findings import Findings
from tpsgui.decision.input_counts import input_counts
from tpsgui.decision.serves import refused_kinds
from tpsgui.model.names import lane_names
from tpsgui.text.formatting import DASH, count, percent
from tpsgui.wording.bench.table_parts import LaneRow, by_lane
from tpsgui.wording.table import Table

_MOST_DISAGREEMENTS = 10


def kinds_table(run: Findings) -> Table:
    graded = [(s.grade.kind, s) for s in run.results.samples if s.grade and s.grade.kind]
    kinds = list(dict.fromkeys(kind for kind, _ in graded))
    rows: list[LaneRow] = []
    for lane in range(len(run.results.lanes) if kinds else 0):
        own = [(kind, sample) for kind, sample in graded if sample.lane == lane]
        refused = refused_kinds([sample for _, sample in own])
        shares = {each: correct_share(s for kind, s in own if kind == each) for each in kinds}
        texts = ["Not supported" if kind in refused else percent(shares[kind]) for kind in kinds]
        rows.append((lane, None, texts))
    note = "Right answers among requests that succeeded. Not supported: all were refused."
    return by_lane(run, "kinds", "Vendor check by kind", [f">{k}" for k in kinds], rows, note)


def input_counts_table(run: Findings) -> Table:
    def gap_text(gap: float | None) -> str:
        return f"{abs(gap):.0%} {'more' if gap > 0 else 'fewer'}" if gap else "About the same"

    rows = ((e.lane, None, [count(e.tokens), gap_text(e.gap)]) for e in input_counts(run))
    note = (
        "Counts for the same long prompts. Fewer suggests a cut prompt, and more suggests added "
        "text or overbilling. With only two hosts, either may be the one at fault."
    )
    headings = [">Input tokens", "Against other hosts of the model"]
    return by_lane(run, "input_counts", "Input counts", headings, rows, note)


def disagreements_table(run: Findings) -> Table:
    found, names, rows = run.disagreements, lane_names(run.results), []
    for each in found[:_MOST_DISAGREEMENTS]:
        texts = {
            own.lane: f"Right ({own.right[0]})" if own.is_right else f"Wrong ({own.wrong[0]})"
            for own in each.lanes
        }
        name = f"{each.case + 1} {each.kind}".strip()
        rows.append([name, *(texts.get(lane, DASH) for lane in range(len(names)))])
    note = f"{len(rows)} of {len(found):,} such cases. In brackets is the number of a request."
    return Table.of("disagreements", "Cases where vendors disagree", ["Case", *names], rows, note)
