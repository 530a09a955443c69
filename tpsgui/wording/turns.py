"""A conversation turn by turn, as a table and as charts."""

from collections.abc import Callable, Sequence

from tpsgui.measure.timeline import Turn
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, count, duration, lane_letter, percent, usd
from tpsgui.wording.chart import Axis, Chart, Series

TURN_HEADINGS = (
    *("Lane", ">Turn", ">Wait", ">Tokens in", ">Cached", ">Tokens out", ">Cost", ">Cost so far"),
)
TURNS_NOTE = (
    "The wait runs to the answer's first token. Each turn sends the whole conversation again, and "
    "a cache makes that quicker and cheaper. A dash means that the provider gave no count, or "
    "that no price is known. Failed turns are left out."
)


def _cached_share(turn: Turn) -> float | None:
    if turn.cached_tokens is None or not turn.input_tokens or turn.input_is_estimate:
        return None
    return turn.cached_tokens / turn.input_tokens


def _cost_so_far(turns: Sequence[Turn]) -> str:
    costs = [turn.cost for turn in turns if turn.cost]
    if not costs:
        return DASH
    total = usd(sum(cost.usd for cost in costs), any(cost.estimate for cost in costs))
    return total if len(costs) == len(turns) else f"at least {total}"


def turn_rows(lanes: Sequence[Sequence[Turn]], names: Sequence[str]) -> list[list[str]]:
    rows = []
    for lane, (turns, name) in enumerate(zip(lanes, names, strict=True)):
        for at, turn in enumerate(turns):
            cached, share = count(turn.cached_tokens), _cached_share(turn)
            rows.append(
                [
                    f"{lane_letter(lane)}  {name}",
                    str(turn.number),
                    duration(turn.first_answer_s),
                    count(turn.input_tokens, turn.input_is_estimate),
                    f"{cached} ({percent(round(share, 2))})" if share else cached,
                    count(turn.output_tokens, turn.output_is_estimate),
                    formatting.cost(turn.cost),
                    _cost_so_far(turns[: at + 1]),
                ]
            )
    return rows


def turn_charts(lanes: Sequence[Sequence[Turn]], names: Sequence[str]) -> list[Chart]:
    """Only those for which some lane has figures."""
    numbers = [turn.number for turns in lanes for turn in turns] or [1]
    x = Axis("Turn", form="whole", low=min(numbers) - 0.2, high=max(numbers) + 0.2)

    def chart(title: str, y: Axis, read: Callable[[Turn], float | None]) -> Chart:
        series = []
        for lane, turns in enumerate(lanes):
            if points := [(t.number, value) for t in turns if (value := read(t)) is not None]:
                letter = lane_letter(lane)
                name = f"{letter}  {names[lane]}"
                series.append(Series(lane, points, letter, "line_and_dots", hover_name=name))
        return Chart("turns", title, x, y, series)

    charts = (
        chart("Wait", Axis(unit="s"), lambda turn: turn.first_answer_s),
        chart("Cached tokens", Axis(form="whole"), lambda turn: turn.cached_tokens),
        chart("Cost", Axis(unit="$"), lambda turn: turn.cost.usd if turn.cost else None),
    )
    return [each for each in charts if each.series]
