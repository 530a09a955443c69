"""A race's charts against time and against length. Each one's note is its caption."""

from collections.abc import Callable, Sequence

from tpsgui.measure.gaps import gaps_of, stalls_in
from tpsgui.racing.curves import Curve, amount_curve, projection, speed_curve
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import telling_crossovers
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import shortened
from tpsgui.wording.chart import Axis, Callout, Chart, Limit, Series
from tpsgui.wording.explanations import AMOUNTS, UNIT_NAMES, UNITS
from tpsgui.wording.standings_text import SHORTFALL_MARK

_MOST_NAMED_LANES = 6
_LONGEST_NAME = 22
_MOST_CROSSOVER_LABELS = 3
_MOST_GAPS_DRAWN = 1500
_EMPTY_SPAN_S, _EMPTY_TOP = 10.0, 400.0


def _line(
    lanes: Sequence[Snapshot], names: Sequence[str], index: int, points: Curve, dashed: bool = False
) -> Series:
    full = f"{lane_letter(index)}  {names[index]}"
    name = shortened(full, _LONGEST_NAME + 3) if len(lanes) <= _MOST_NAMED_LANES else full[0]
    if lanes[index].figures.shortfalls:
        name = f"{SHORTFALL_MARK} {name}"
    return Series(index, points, name, "dashes" if dashed else "line", hover_name=full)


def earlier_lines(
    lanes: Sequence[Snapshot | None], curve: Callable[[Snapshot], Curve]
) -> list[Series]:
    """Each lane's last run on the same prompt, to be drawn beneath the present one."""
    return [
        Series(index, curve(lane), style="ghost", hover_name=f"{lane_letter(index)}, last time")
        for index, lane in enumerate(lanes)
        if lane
    ]


def _over_time(
    key: str,
    lanes: Sequence[Snapshot],
    lines: list[Series],
    earlier: list[Series],
    span_s: float,
    note: str,
) -> Chart:
    span_s = max([span_s, *(line.points[-1][0] for line in earlier if line.points)])
    top = max((y for line in (*earlier, *lines) for _, y in line.points), default=0)
    now_s = max((lane.now_s for lane in lanes if lane.running), default=0)
    started, unit = any(lane.clock_s for lane in lanes), lanes[0].unit
    return Chart(
        key,
        x=Axis(unit="s", high=1.02 * span_s if started else _EMPTY_SPAN_S),
        y=Axis(unit=AMOUNTS[unit] if key == "amount" else UNITS[unit][0], high=top or _EMPTY_TOP),
        series=[*earlier, *lines],
        note=f"Pale lines are last time. {note}".strip() if earlier else note,
        limits=[Limit(now_s, "x", "", "faint")] if top and now_s else [],
        names_above=key == "amount",
    )


def amount_chart(
    lanes: Sequence[Snapshot], names: Sequence[str], earlier: list[Series], span_s: float
) -> Chart:
    lines = []
    for index, lane in enumerate(lanes):
        line = _line(lanes, names, index, amount_curve(lane))
        if ahead := projection(lane):
            lines.append(Series(index, line.points, hover_name=line.hover_name))
            line = _line(lanes, names, index, ahead, dashed=True)
        lines.append(line)
    note = ""
    if any(lane.estimate for lane in lanes):
        note = "Dashes project the finish."
    elif any("hidden_reasoning" in lane.figures.warnings for lane in lanes):
        note = "Only text that was sent is drawn, not hidden reasoning."
    return _over_time("amount", lanes, lines, earlier, span_s, note)


def speed_chart(
    lanes: Sequence[Snapshot], names: Sequence[str], earlier: list[Series], span_s: float
) -> Chart:
    lines = [_line(lanes, names, index, speed_curve(lane)) for index, lane in enumerate(lanes)]
    note = f"{UNITS[lanes[0].unit][0].capitalize()} over the last half second."
    return _over_time("speed", lanes, lines, earlier, span_s, note)


def length_chart(lanes: Sequence[Snapshot], names: Sequence[str], length: int) -> Chart:
    """Finish times for answers of up to twice the standings' length, and where lanes cross."""
    paces = [None if lane.figures.call_done_s else lane.pace for lane in lanes]
    most, series = 2.0 * length, []
    callouts: list[Callout] = []
    for index, pace in enumerate(paces):
        if pace:
            lengths = (0.0, min(most, pace.head_start_tokens), most)
            series.append(_line(lanes, names, index, [(n, pace.time_for_s(n)) for n in lengths]))
    top = max((line.points[-1][1] for line in series), default=_EMPTY_SPAN_S)
    crossings = telling_crossovers(paces, most)
    labelled = sorted(crossings, key=lambda each: each.time_s)[:_MOST_CROSSOVER_LABELS]
    for each in crossings:
        told = f"{lane_letter(each.overtaker_index)} passes {lane_letter(each.overtaken_index)}"
        at = (each.tokens, each.time_s)
        if each in labelled:  # high up, where the lines leave room
            above = (each.tokens, max(each.time_s, top * (1 - 0.17 * len(callouts))))
            callouts.append(Callout(above, f"{told} at {each.tokens:,.0f}"))
            series.insert(0, Series("muted", [at, above], style="dashes", hover_name=told))
        series.append(Series("text", [at], style="dots", weight=0.9, hover_name=told))
    unit = lanes[0].unit
    note = f"Length in {UNIT_NAMES[unit]}."
    if any(lane.figures.call_done_s for lane in lanes):
        note += " Tool calls are left out."
    x, y = Axis(unit=AMOUNTS[unit], high=most), Axis(unit="s", high=top)
    return Chart("length", "", x, y, series, note, callouts=callouts)


def gaps_chart(lane: Snapshot) -> Chart:
    """In the first lane's colour."""
    gaps = gaps_of(lane.tally.text)
    some = [(gap.from_s, gap.length_s) for gap in gaps[:: 1 + len(gaps) // _MOST_GAPS_DRAWN]]
    stalls = [(gap.from_s, gap.length_s) for gap in stalls_in(gaps)[:_MOST_GAPS_DRAWN]]
    series = [
        Series(0, some, style="dots", weight=0.7),
        Series("warning", stalls, style="dots", weight=1.3, hover_name="Stall"),
    ]
    x = Axis("Time", "s", high=1.02 * lane.clock_s or 1.0)
    return Chart("gaps", "", x, Axis("Gap", "s", high=lane.tally.text.longest_gap_s or 0.1), series)
