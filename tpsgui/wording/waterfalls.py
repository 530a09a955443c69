"""Charts of where the time went: for every lane of a race, and for one reply."""

from collections.abc import Sequence

from tpsgui.measure.phases import PhaseName, Span, server_timing_s, spans_of
from tpsgui.measure.task import Step
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.formatting import duration, lane_letter
from tpsgui.text.phrases import printable
from tpsgui.wording.chart import Axis, BarPart, BarRow, Chart, Colour, LegendEntry
from tpsgui.wording.lane_text import state_words, step_title, steps_text

_LOOKS: dict[PhaseName, tuple[str, float]] = {
    "waiting": ("Waiting", 0.35),
    "reasoning": ("Reasoning", 0.28),
    "calling": ("Calling tools", 0.62),
    "answering": ("Answering", 1.0),
}


def step_spans(lane: Snapshot) -> list[tuple[int, Span]]:
    """For each part of the lane's bar, the index of its step and its span."""
    steps = [] if lane.state is State.READY else lane.steps
    return [(index, span) for index, step in enumerate(steps) for span in spans_of(step)]


def _server_text(step: Step) -> str:
    timings = server_timing_s(step.tally).items()
    return ", ".join(f"{printable(name)} {duration(time_s)}" for name, time_s in timings)


def _total_text(lane: Snapshot) -> str:
    if lane.state is State.READY:
        return ""
    if not (lane.running or lane.state is State.FINISHED):
        return state_words(lane)
    time = duration(sum(step.time_s for step in lane.steps))
    return f"{steps_text(task)} · {time}" if (task := lane.task) else time


def _lane_row(index: int, lane: Snapshot, name: str) -> BarRow:
    parts, notches, start_s, steps = [], [], 0.0, lane.steps
    for number, span in step_spans(lane):
        step, caption = steps[number], ""
        server = _server_text(step)
        whole = (
            f"Step {number + 1}: {step_title(step)}".removesuffix(": ")
            if lane.task
            else "Whole reply"
        )
        detail = f"{whole}, {duration(step.time_s)}"
        if server:
            detail += f"\nBy the server's Server-Timing header: {server}"
        if span.phase == "waiting":  # each step begins with it
            captions = (step_title(step) if lane.task else "", server and f"server: {server}")
            caption = " · ".join(filter(None, captions))
            # The header gives durations and no starts, so each is marked from the step's start.
            notches += [start_s + min(s, step.time_s) for s in server_timing_s(step.tally).values()]
            start_s += step.time_s
        colour: Colour | None = "muted" if span.phase == "waiting" else None
        time_s, (title, opacity) = span.to_s - span.from_s, _LOOKS[span.phase]
        parts.append(BarPart(time_s, title, opacity, colour, caption, detail))
    sound = lane.running or lane.state is State.FINISHED
    return BarRow(
        index,
        f"{lane_letter(index)}  {name}",
        parts,
        _total_text(lane),
        notches=notches,
        figure_colour="text" if sound else "warning",
    )


def lanes_waterfall(lanes: Sequence[Snapshot], names: Sequence[str]) -> Chart:
    """An agent's steps follow each other in its row."""
    rows = [_lane_row(index, lane, names[index]) for index, lane in enumerate(lanes)]
    longest_s = max(sum(part.amount for part in row.parts) for row in rows) or 1.0
    # While lanes run the scale grows by doubling, so that the bars do not creep.
    span_s = 2.0 if any(lane.running for lane in lanes) else longest_s
    while span_s < longest_s:
        span_s *= 2
    used = {part.name for row in rows for part in row.parts}
    legend = [
        LegendEntry(title, "muted" if phase == "waiting" else 0, opacity)
        for phase, (title, opacity) in _LOOKS.items()
        if title in used
    ]
    if any(row.notches for row in rows):
        legend.append(LegendEntry("Server-Timing", "text", shape="notch"))
    x = Axis(unit="s", high=span_s, hidden=True)
    return Chart("waterfall", x=x, note="Click a bar to inspect it.", rows=rows, legend=legend)


def reply_waterfall(lane: Snapshot) -> Chart:
    """In the first lane's colour. Connecting comes before the clock starts."""
    figures, headers = lane.figures, lane.tally.headers
    connect_s = figures.connect_s or 0.0
    connecting = [BarPart(connect_s, opacity=0.3, colour="muted")]
    rows = [BarRow("muted", "Connect", connecting, duration(figures.connect_s))]
    marks: tuple[tuple[str, float | None, float, Colour], ...] = (
        ("Headers", headers.at_s if headers else None, 0.55, "muted"),
        ("First token", figures.ttft_s, 0.55, "muted"),
        ("First answer", figures.first_answer_s, 0.42, 0),
        ("Last token", figures.total_s, 1.0, 0),
    )
    from_s = 0.0
    for title, at_s, opacity, colour in marks:
        if at_s is None:
            rows.append(BarRow("muted", title, [], duration(None)))
        else:
            parts = [BarPart(at_s - from_s, "Since the row above", opacity, colour)]
            rows.append(
                BarRow("muted", title, parts, f"at {duration(at_s)}", start=connect_s + from_s)
            )
            from_s = at_s
    return Chart("reply", x=Axis(unit="s", hidden=True), rows=rows)
