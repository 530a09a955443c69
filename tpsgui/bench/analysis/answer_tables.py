"""Tables of the three tests, of right answers by kind, and of what hosts of one model counted."""

from collections import defaultdict
from statistics import median

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.accuracy import correct_share
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.model_names import same_model
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.vendors import VendorTest, refused_kinds
from tpsgui.model.plan import LONG_PROMPT_KIND
from tpsgui.text.formatting import DASH, count, percent, usd

_OUTCOMES = {"pass": "Pass", "fail": "Fail", "undecided": "Undecided"}
_MOST_DISAGREEMENTS = 10
_COUNTS_AGREE = 0.1


def _test_text(test: VendorTest) -> str:
    if test.outcome == "not_tested":
        return DASH
    where = test.title.removeprefix("SLO") if test.key == "slo" else ""
    return _OUTCOMES[test.outcome] + f": {test.text}{where}" * (test.text != DASH)


def decision_table(decision: Decision) -> Table:
    columns = ["Vendor", "Result", "Whole prompt and answer", "Right answers", "SLO", ">A year"]
    rows = [
        [
            *(vendor.name, decision.status(vendor), *map(_test_text, vendor.tests)),
            usd(vendor.yearly_usd.value, vendor.yearly_usd.estimate),
        ]
        for vendor in decision.vendors
    ]
    if decision.is_check:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    note = "A vendor must pass the tests from left to right. A dash marks what was not tested."
    lanes: list[int | None] = [vendor.lane for vendor in decision.vendors]
    return Table("decision", "The three tests", columns, rows, note, lanes)


def kinds_table(analysis: Analysis) -> Table:
    graded = [(s.grade.kind, s) for s in analysis.results.samples if s.grade and s.grade.kind]
    kinds, rows = list(dict.fromkeys(kind for kind, _ in graded)), []
    for lane, name in enumerate(analysis.names if kinds else []):
        own = [(kind, sample) for kind, sample in graded if sample.lane == lane]
        refused = refused_kinds([sample for _, sample in own])
        shares = {each: correct_share(s for kind, s in own if kind == each) for each in kinds}
        texts = ("Not supported" if kind in refused else percent(shares[kind]) for kind in kinds)
        rows.append([name, *texts])
    note = "Right answers among requests that succeeded. Not supported: all were refused."
    columns = ["Vendor", *(f">{kind}" for kind in kinds)]
    return Table("kinds", "Vendor check by kind", columns, rows, note, [*range(len(rows))])


def input_counts_table(analysis: Analysis) -> Table:
    """Only long prompts are compared, since hosts wrap tools and short prompts differently."""
    counts: dict[int, dict[int, int]] = defaultdict(dict)
    for s in analysis.results.samples:
        if s.grade and s.grade.kind == LONG_PROMPT_KIND and s.figures.input_tokens:
            counts[s.lane][s.case] = s.figures.input_tokens
    models = [lane.as_lane().sent_model for lane in analysis.plan.plan_lanes]
    rows: dict[int | None, list[str]] = {}
    for lane, own in sorted(counts.items()):
        peers = [counts[n] for n in counts if n != lane and same_model(models[lane], models[n])]
        theirs = {case: [peer[case] for peer in peers if case in peer] for case in own}
        if ratios := [own[case] / median(each) for case, each in theirs.items() if each]:
            gap = median(ratios) - 1
            text = f"{abs(gap):.0%} {'more' if gap > 0 else 'fewer'}"
            text = text if abs(gap) > _COUNTS_AGREE else "About the same"
            rows[lane] = [analysis.names[lane], count(median(own.values())), text]
    columns = ["Vendor", ">Input tokens", "Against other hosts of the model"]
    note = (
        "Counts for the same long prompts. Fewer suggests a cut prompt, and more suggests added "
        "text or overbilling. With only two hosts, either may be the one at fault."
    )
    return Table("input_counts", "Input counts", columns, [*rows.values()], note, [*rows])


def disagreements_table(analysis: Analysis) -> Table:
    found, rows = analysis.disagreements, []
    for each in found[:_MOST_DISAGREEMENTS]:
        texts = {
            lane.lane: f"Right ({lane.right[0]})"
            if len(lane.right) > len(lane.wrong)
            else f"Wrong ({lane.wrong[0]})"
            for lane in each.lanes
        }
        name = f"{each.case + 1} {each.kind}".strip()
        rows.append([name, *(texts.get(lane, DASH) for lane in range(len(analysis.names)))])
    note = f"{len(rows)} of {len(found):,} such cases. In brackets is the number of a request."
    title, columns = "Cases where vendors disagree", ["Case", *analysis.names]
    return Table("disagreements", title, columns, rows, note, [None] * len(rows))
