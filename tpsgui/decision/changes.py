"""What changed between two runs. Vendors drift by the hour, so a change needs evidence and size."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from tpsgui.analysis.accuracy import case_scores, chance_of_lead
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import round_of
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import Metric, succeeded
from tpsgui.analysis.statistics import ALPHA, chance_of_shift
from tpsgui.decision.differences import Difference, all_differences
from tpsgui.model.results import Results, Sample
from tpsgui.model.stages import Stage

Direction = Literal["better", "worse", "same"]
ERROR_RATE, CORRECT_SHARE, COST = "error_rate", "correct_share", "per_thousand_usd"

_LEAST_SPEED_RATIO = 1.2
_LEAST_TIME_S = 0.02
_LEAST_COST_RATIO = 1.05
_LEAST_SHARE = 0.02
_FEWEST_TRIALS = 5
_KINDS_OF_FIGURE = 4
"""Speed, errors, right answers and cost. The figures of speed mostly move together."""


@dataclass(frozen=True)
class Change:
    lane: str
    """Its label."""
    stage: Stage
    metric: str
    old: float
    new: float
    direction: Direction | None
    """None if the runs cannot tell."""
    causes: Sequence[Difference]
    """The user's own changes that would explain it."""

    @property
    def verdict(self) -> Direction | None:
        """On the vendor, who is not blamed or praised for the user's changes."""
        return None if self.causes else self.direction

    @property
    def gravity(self) -> tuple[bool, float]:
        """Wrong answers and failures outrank speed and cost. Then the larger change does."""
        if self.metric in (CORRECT_SHARE, ERROR_RATE):
            return True, abs(self.new - self.old)
        return False, 1 - min(self.old, self.new) / (max(self.old, self.new) or 1)


@dataclass(frozen=True)
class Comparison:
    old: Findings
    new: Findings
    changes: list[Change]
    differences: list[Difference]
    obstacle: Literal["race", "incomplete"] | None
    """Why no change has a direction."""
    unmatched: list[str]
    """Labels of the lanes that only one run has, at some or all stages."""
    spoiled: list[str]

    @property
    def regressed(self) -> bool:
        return any(change.verdict == "worse" for change in self.changes)

    def gravest(self, direction: Direction, is_vendors: bool) -> list[Change]:
        """One for each lane that has such a change, the gravest first."""
        by_lane: dict[str, Change] = {}
        for change in sorted(self.changes, key=lambda change: change.gravity, reverse=True):
            if change.direction == direction and is_vendors != bool(change.causes):
                by_lane.setdefault(change.lane, change)
        return list(by_lane.values())


class _Shift(NamedTuple):
    metric: str
    old: float
    new: float
    is_large: bool
    chance: float | None
    """Of so great a change in this direction, by luck. None with too few trials."""
    higher_is_better: bool = False


def _chance(old: Sequence[float], new: Sequence[float], rose: bool) -> float | None:
    if min(len(old), len(new)) < _FEWEST_TRIALS:
        return None
    return chance_of_shift(old, new) if rose else chance_of_shift(new, old)


def _chance_by_round(
    old: Cell, new: Cell, read: Callable[[Sample], float | None], rose: bool
) -> float | None:
    def means(cell: Cell) -> list[float]:
        rounds = defaultdict(list)
        for sample in cell.samples:
            if (value := read(sample)) is not None:
                rounds[round_of(sample)].append(value)
        return [fmean(values) for values in rounds.values()]

    return _chance(means(old), means(new), rose)


def _apart(old: float, new: float, ratio: float) -> bool:
    return old != new and max(old, new) >= ratio * min(old, new)


def _speed(metric: Metric, old: Cell, new: Cell) -> Iterator[_Shift]:
    before, after = old.median(metric.key), new.median(metric.key)
    if before is None or after is None:
        return
    noticeable = metric.is_speed or abs(after - before) >= _LEAST_TIME_S
    large = noticeable and _apart(before, after, _LEAST_SPEED_RATIO)
    is_fair = not (old.is_spoiled or new.is_spoiled)
    chance = _chance_by_round(old, new, metric.value, after > before) if is_fair else None
    yield _Shift(metric.key, before, after, large, chance, metric.is_speed)


def _errors(old: Cell, new: Cell) -> Iterator[_Shift]:
    def failed(sample: Sample) -> float | None:
        return None if sample.error_kind == "engine" else float(not succeeded(sample))

    before, after = (cell.errors.total() / cell.requests for cell in (old, new))
    chance = _chance_by_round(old, new, failed, after > before)
    yield _Shift(ERROR_RATE, before, after, abs(after - before) >= _LEAST_SHARE, chance)


def _right_answers(old: Cell, new: Cell, same_cases: bool) -> Iterator[_Shift]:
    was, now = (case_scores((s.case, s.correct) for s in cell.samples) for cell in (old, new))
    if not (was and now):
        return
    before, after = fmean(was.values()), fmean(now.values())
    chance = _chance([*was.values()], [*now.values()], after > before)
    if same_cases and chance is not None:
        sign = 1 if after > before else -1
        chance = chance_of_lead(sign * (now[case] - was[case]) for case in was if case in now)
    large = abs(after - before) >= _LEAST_SHARE
    yield _Shift(CORRECT_SHARE, before, after, large, chance, higher_is_better=True)


def _cost(old: Cell, new: Cell) -> Iterator[_Shift]:
    if old.cost and new.cost:
        before, after = 1000 * old.cost.usd, 1000 * new.cost.usd
        chance = _chance_by_round(
            old, new, lambda s: s.cost.usd if s.cost else None, after > before
        )
        yield _Shift(COST, before, after, _apart(before, after, _LEAST_COST_RATIO), chance)


def _direction(found: _Shift, alpha: float) -> Direction | None:
    if found.chance is None or (found.is_large and found.chance >= alpha):
        return None
    if not found.is_large:
        return "same"
    return "better" if (found.new > found.old) == found.higher_is_better else "worse"


def _obstacle(old: Results, new: Results) -> Literal["race", "incomplete"] | None:
    if "race" in (old.kind, new.kind):
        return "race"
    return None if old.state == new.state == "complete" else "incomplete"


def compare(old: Results, new: Results) -> Comparison:
    """Lanes are matched by label, at each stage that both runs have."""
    earlier, later = Findings(old), Findings(new)
    before = {(old.lanes[cell.lane].label, cell.stage): cell for cell in earlier.cells}
    after = {(new.lanes[cell.lane].label, cell.stage): cell for cell in later.cells}
    pairs = {key: (before[key], cell) for key, cell in after.items() if key in before}
    differences, obstacle, changes = all_differences([old, new]), _obstacle(old, new), []
    same_cases = bool(old.cases_digest) and old.cases_digest == new.cases_digest
    for (label, stage), (was, now) in pairs.items():
        own = [each for each in differences if each.lane in (None, label)]
        speeds = (each for metric in later.metrics.values() for each in _speed(metric, was, now))
        others = (*_errors(was, now), *_right_answers(was, now, same_cases), *_cost(was, now))
        for shift in (*speeds, *others):
            effects = ("work", "cost") if shift.metric == COST else ("work",)
            causes = [each for each in own if each.effect in effects]
            alpha = ALPHA / _KINDS_OF_FIGURE / len(pairs)
            direction = None if obstacle else _direction(shift, alpha)
            changes.append(
                Change(label, stage, shift.metric, shift.old, shift.new, direction, causes)
            )
    unmatched = dict.fromkeys(key[0] for key in before | after if key not in pairs)
    spoiled = dict.fromkeys(key[0] for key in pairs if any(c.is_spoiled for c in pairs[key]))
    return Comparison(earlier, later, changes, differences, obstacle, [*unmatched], [*spoiled])
