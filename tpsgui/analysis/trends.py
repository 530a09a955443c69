"""How one lane changes with load, with input length and over time."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from statistics import linear_regression, median
from typing import Literal
from zoneinfo import ZoneInfo

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.metrics import (
    FIRST_ANSWER,
    STANDARD_SPEED,
    Distribution,
    Metric,
    distribution,
    succeeded,
)
from tpsgui.model.results import Results
from tpsgui.model.stages import Stage

_THROTTLED_DROP = 0.2
_THROTTLED_WAIT_RATIO = 2
_NOTICEABLE_WAIT_S = 0.1
_WINDOW_S = 72 * 3600
Sign = Literal["rate_limits", "more_failures", "slower_streams", "longer_waits"]


@dataclass(frozen=True)
class Throttling:
    stage: Stage
    sign: Sign
    client_bottleneck: bool


@dataclass(frozen=True)
class InputSpeed:
    lane: int
    tokens_per_s: float | None
    """None when longer prompts did not clearly wait longer."""
    estimate: bool


@dataclass(frozen=True)
class OverTime:
    lane: int
    stage: Stage
    hours_covered: float
    last_72_hours: dict[str, Distribution]
    by_hour: dict[int, dict[str, Distribution]]


def speed_drop(base: Cell, loaded: Cell) -> float | None:
    before, after = base.median(STANDARD_SPEED), loaded.median(STANDARD_SPEED)
    return 1 - after / before if before and after else None


def _sign_of_throttling(base: Cell, cell: Cell) -> Sign | None:
    if cell.errors["rate_limit"]:
        return "rate_limits"
    if cell.successes / cell.requests < (1 - _THROTTLED_DROP) * base.successes / base.requests:
        return "more_failures"
    if (speed_drop(base, cell) or 0) > _THROTTLED_DROP:
        return "slower_streams"
    before_s, after_s = base.median("ttft_s"), cell.median("ttft_s")
    if before_s and after_s:
        tolerated_s = max(_THROTTLED_WAIT_RATIO * before_s, before_s + _NOTICEABLE_WAIT_S)
        return "longer_waits" if after_s > tolerated_s else None
    return None


def throttling(sweep: Sequence[Cell]) -> Throttling | None:
    """`sweep` is one lane at one input length, by rising load."""
    for cell in sweep:
        if sign := _sign_of_throttling(sweep[0], cell):
            return Throttling(cell.stage, sign, cell.client_bottleneck)
    return None


def input_speed(cells: Sequence[Cell]) -> InputSpeed:
    """`cells` are one lane at one load, by rising input length."""
    timed = [cell for cell in cells if cell.median("ttft_s") is not None]
    counts = [
        [s.figures.input_tokens for s in cell.samples if succeeded(s) and s.figures.input_tokens]
        for cell in timed
    ]
    estimate = not all(counts)
    lengths = [
        (cell.stage.input_length or 0) if estimate else median(counted)
        for cell, counted in zip(timed, counts, strict=True)
    ]
    speed = None
    if len(set(lengths)) > 1:
        short, long = (cell.distributions["ttft_s"].ordered for cell in (timed[0], timed[-1]))
        slope = linear_regression(lengths, [cell.median("ttft_s") or 0 for cell in timed]).slope
        if slope > 0 and long[len(long) // 4] > short[-1 - len(short) // 4]:
            speed = 1 / slope
    return InputSpeed(cells[0].lane, speed, estimate)


def zone_of(results: Results) -> tzinfo | None:
    """A name brings its changes of clock, but "CET" also names places that never change theirs."""
    start = datetime.fromisoformat(results.created_at)
    with suppress(KeyError, ValueError, OSError):  # an abbreviation, or a name from Windows
        if start.astimezone(zone := ZoneInfo(results.time_zone)).utcoffset() == start.utcoffset():
            return zone
    return start.tzinfo


def over_time(cell: Cell, metrics: dict[str, Metric], zone: tzinfo | None) -> OverTime:
    last_s = max(sample.started_s for sample in cell.samples)
    recent = [sample for sample in cell.samples if sample.started_s >= last_s - _WINDOW_S]
    by_hour = defaultdict(list)
    for sample in cell.samples:
        by_hour[datetime.fromtimestamp(sample.started_s, zone).hour].append(sample)
    return OverTime(
        cell.lane,
        cell.stage,
        (last_s - min(sample.started_s for sample in recent)) / 3600,
        {key: distribution(metric, recent) for key, metric in metrics.items()},
        {
            hour: {
                key: distribution(metrics[key], samples) for key in (FIRST_ANSWER, STANDARD_SPEED)
            }
            for hour, samples in sorted(by_hour.items())
        },
    )
