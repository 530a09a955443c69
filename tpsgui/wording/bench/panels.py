"""The two charts of the decision page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from tpsgui.analysis.caching import cache_use
from tpsgui.analysis.metrics import FIRST_ANSWER, STANDARD_SPEED, succeeded
from tpsgui.analysis.statistics import percentile
from tpsgui.decision.graded import kind_rulings
from tpsgui.decision.vendors import Vendor
from tpsgui.model.plan import LONG_PROMPT_KIND
from tpsgui.model.results import Sample
from tpsgui.text.formatting import duration, percent, rate
from tpsgui.wording.bench.advice import Adviser
from tpsgui.wording.bench.charts import level_axis, peak_line
from tpsgui.wording.bench.measures import WAITS
from tpsgui.wording.bench.naming import line_names
from tpsgui.wording.bench.votes import votes_chart
from tpsgui.wording.chart import Axis, BarPart, BarRow, Chart, LegendEntry, Limit, Series

_COST_PARTS = {"Input": 1, "Cached input": 0.25, "Output": 0.55}
"""With their opacities."""
_MOST_GROWTH = 1.8
_WIDEST_EVEN_AXIS = 5


class _Panels:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser, self._decision, self._contest = adviser, adviser.decision, adviser.contest
        self._vendors, self._slo = adviser.decision.vendors, adviser.contest.terms.slo
        self._wait = max(WAITS, key=lambda key: bool(getattr(self._slo, key, None)))
        self._tail = max(50, round(100 * self._slo.attainment, 6)) if self._slo else 95
        self._names = line_names({v.entrant.lane: adviser.naming.name(v) for v in self._vendors})

    def _row(
        self, vendor: Vendor, parts: Sequence[BarPart], figure: str, remark: str = ""
    ) -> BarRow:
        return BarRow(vendor.entrant.lane, self._names[vendor.entrant.lane], parts, figure, remark)

    def _wait_s(self, samples: Iterable[Sample], at: float) -> float | None:
        known = (getattr(sample.figures, self._wait) for sample in samples if succeeded(sample))
        waits_s = sorted(wait_s for wait_s in known if wait_s is not None)
        return percentile(waits_s, at / 100, 1).value if waits_s else None

    @property
    def _wait_note(self) -> str:
        return f"Time to the {WAITS[self._wait]}: {self._tail:g}% of replies came sooner than this"

    def _load(self) -> Chart:
        first, series = self._contest.runs[0], []
        length = first.plan.input_lengths[-1]
        for vendor in self._vendors:
            tails: dict[float, float] = defaultdict(float)
            for cell in (cell for entry in vendor.entrant.entries for cell in entry.cells):
                tail_s = self._wait_s(cell.samples, self._tail)
                if tail_s is not None and cell.stage.input_length == length:
                    tails[cell.stage.load] = max(tails[cell.stage.load], tail_s)
            lane = vendor.entrant.lane
            if tails:
                series.append(
                    Series(lane, sorted(tails.items()), self._names[lane], "line_and_dots")
                )
        note = self._wait_note + (f", on prompts of {length:,} tokens" if length else "")
        note += ", in the slowest location" if self._contest.runs[1:] else ""
        limit_s, waits_s = (
            getattr(self._slo, self._wait, 0),
            [y for s in series for _, y in s.points],
        )
        # One overloaded vendor would press the others and the SLO's line against the axis.
        is_wide = (
            bool(limit_s and all(waits_s)) and max(waits_s, default=0) > _WIDEST_EVEN_AXIS * limit_s
        )
        return Chart(
            title="How does each vendor cope with load?",
            x=level_axis(first),
            y=Axis(unit="s", log=is_wide),
            series=series,
            note=note,
            limits=[*([Limit(limit_s)] if limit_s else []), *peak_line(first)],
        )

    def _waits(self) -> Chart:
        rows, legend = [], {"Half of replies": 1, f"{self._tail:g}% of replies": 0.45}
        for vendor in self._vendors:
            samples = self._contest.samples(vendor.figures[FIRST_ANSWER].evidence)
            middle_s, tail_s = (self._wait_s(samples, at) for at in (50, self._tail))
            if middle_s is not None and tail_s is not None:
                parts = [BarPart(middle_s, "Median"), BarPart(tail_s - middle_s, "Further", 0.45)]
                rows.append(self._row(vendor, parts, duration(tail_s)))
        limit_s = getattr(self._slo, self._wait, None)
        return Chart(
            title="How long is the wait?",
            x=Axis(unit="s"),
            note=self._wait_note,
            rows=rows,
            limits=[Limit(limit_s, "x")] if limit_s else [],
            legend=[LegendEntry(name, opacity=opacity) for name, opacity in legend.items()],
        )

    def _money(self) -> Chart:
        money, monthly, rows = self._adviser.money, self._contest.monthly_requests, []
        for vendor in self._vendors:
            if (cost := vendor.cost) is None or cost.per_thousand_usd is None:
                continue
            total_usd = money.shown_usd(cost)
            parts = [
                BarPart(total_usd * ratio, name, opacity)
                for (name, opacity), ratio in zip(
                    _COST_PARTS.items(), cost.part_ratios, strict=False
                )
                if ratio
            ]
            hit_rate = round(cache_use(self._contest.samples(cost.evidence)).hit_rate or 0, 2)
            remark = f"{percent(hit_rate)} cached" if hit_rate and not cost.servers else ""
            rows.append(self._row(vendor, parts or [BarPart(total_usd)], money.text(cost), remark))
        used = {part.name for row in rows for part in row.parts}
        return Chart(
            title="Where does the money go?",
            x=Axis(unit="$"),
            note=f"A year of {monthly:,} requests a month" if monthly else "For 1,000 requests",
            rows=rows,
            legend=[
                LegendEntry(name, opacity=o) for name, o in _COST_PARTS.items() if name in used
            ],
        )

    def _volume(self) -> Chart:
        """Of the vendors that could be bought, beside today's."""
        monthly, series = self._contest.monthly_requests or 0, []
        for vendor in self._vendors:
            cost, lane = vendor.cost, vendor.entrant.lane
            if not (cost and monthly) or (
                vendor.outcome == "fail" and not vendor.entrant.is_incumbent
            ):
                continue
            growths = (0, *cost.steps_below(_MOST_GROWTH), _MOST_GROWTH)
            # Just past each step, so that it holds the bill for the stretch that follows.
            points = [(each * monthly, cost.yearly_usd_at(each * (1 + 1e-4))) for each in growths]
            series.append(
                Series(lane, points, self._names[lane], "steps" if cost.servers else "line")
            )
        return Chart(
            title="What if your volume changes?",
            y=Axis(unit="$"),
            series=series if series[1:] else [],
            note=" ".join(
                ["A year's bill, by requests a month.", *self._adviser.break_evens()][:2]
            ),
            limits=[Limit(monthly, "x", "Your volume", "text")],
        )

    def _speeds(self) -> Chart:
        speeds = ((vendor, vendor.figures[STANDARD_SPEED]) for vendor in self._vendors)
        least = self._slo.tokens_per_s if self._slo else None
        return Chart(
            title="How fast does each vendor write?",
            note="Median standard tokens a second, which count every vendor's text alike",
            rows=[
                self._row(vendor, [BarPart(speed.value)], rate(speed.value, speed.estimate))
                for vendor, speed in speeds
                if speed.value
            ],
            limits=[Limit(least, "x")] if least else [],
        )

    def _right(self) -> Chart:
        shares = ((vendor, vendor.rulings["right"].share) for vendor in self._vendors)
        return Chart(
            title="How many answers were right?",
            x=Axis(unit="%", high=100),
            note="Of all kinds together",
            rows=[self._row(v, [BarPart(100 * s)], percent(s)) for v, s in shares if s is not None],
        )

    def _input(self) -> Chart:
        rows = []
        for vendor in self._vendors:
            kinds = kind_rulings(self._contest, vendor.entrant)
            for kind in (each for each in kinds if each.reason.kind == LONG_PROMPT_KIND):
                counts = [s.figures.input_tokens for s in self._contest.samples(kind.evidence)]
                if any(counts):
                    tokens = median(filter(None, counts))
                    rows.append(self._row(vendor, [BarPart(tokens)], f"{tokens:,.0f}"))
        note = "Input tokens that each host counted. Hosts of one model should agree."
        return Chart(title="How much of a long prompt was read?", note=note, rows=rows)

    def candidates(self) -> Iterator[Chart]:
        """The most telling first."""
        if self._contest.is_check:
            yield from (self._right(), self._input())
            return
        if self._contest.is_purchase:
            volume = self._volume()
            yield volume if volume.series else self._money()
        yield votes_chart(self._decision, self._adviser.naming, self._names)
        load = self._load()
        is_sweep = len(self._contest.load.levels) > 1 and any(s.points[1:] for s in load.series)
        yield load if is_sweep else self._waits()
        if not self._contest.is_purchase:
            yield self._money()
        yield self._speeds()


def panels(adviser: Adviser) -> list[Chart]:
    return [chart for chart in _Panels(adviser).candidates() if chart.series or chart.rows][:2]
