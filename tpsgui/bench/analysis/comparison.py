"""What changed between two runs. Vendors drift by the hour, so a change needs evidence and size."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from tpsgui.analysis.statistics import ALPHA, NORMAL
from tpsgui.bench.analysis.accuracy import case_scores, chance_of_lead
from tpsgui.bench.analysis.cells import Cell, Setting
from tpsgui.bench.analysis.findings import Findings
from tpsgui.bench.analysis.locations import plan_differences
from tpsgui.bench.analysis.metrics import Metric, round_of, succeeded
from tpsgui.bench.analysis.vendors import is_spoiled
from tpsgui.bench.analysis.wording import load_words
from tpsgui.model.results import Results, Sample
from tpsgui.text import formatting
from tpsgui.text.phrases import listed

Direction = Literal["better", "worse", "same"]

_LEAST_SPEED_RATIO = 1.2
_LEAST_TIME_S = 0.02
_LEAST_COST_RATIO = 1.05
_LEAST_SHARE = 0.02
_FEWEST_TRIALS = 5
_MOST_SIZES_IN_HEADLINE = 2
_KINDS_OF_FIGURE = 4
"""Speed, errors, right answers and cost. The figures of speed mostly move together."""
_CHANGES_THE_WORK = ("prompts", "system prompt", "workload settings")


@dataclass(frozen=True)
class Change:
    lane: str
    """Its label."""
    name: str
    simulated: bool
    setting: Setting
    metric: str
    title: str
    old: float
    new: float
    old_text: str
    new_text: str
    verdict: Direction | None
    """None if the runs cannot tell."""

    @property
    def gravity(self) -> tuple[bool, float]:
        """Wrong answers and failures outrank speed and cost. Then the larger change does."""
        if self.metric in ("correct_share", "error_rate"):
            return True, abs(self.new - self.old)
        return False, 1 - min(self.old, self.new) / (max(self.old, self.new) or 1)


@dataclass(frozen=True)
class Comparison:
    old: Results
    new: Results
    changes: list[Change]
    notes: list[str]

    @property
    def regressed(self) -> bool:
        return any(change.verdict == "worse" for change in self.changes)

    @property
    def headline(self) -> str:
        """It gives each lane's gravest change, and those for the worse first."""
        if not any(change.verdict for change in self.changes):
            return f"These runs cannot show whether anything changed since {date_of(self.old)}."
        staged, said = len({change.setting for change in self.changes}) > 1, []
        gravest_first = sorted(self.changes, key=lambda change: change.gravity, reverse=True)
        for way in ("worse", "better"):
            by_name: dict[str, Change] = {}
            for change in gravest_first:
                if change.verdict == way:
                    by_name.setdefault(change.name, change)
            said += [
                f"{name} got {way}: {each.title[0].lower()}{each.title[1:]} went from "
                f"{each.old_text} to {each.new_text}{f' with {load_words(each.setting)}' * staged}."
                for name, each in [*by_name.items()][:_MOST_SIZES_IN_HEADLINE]
            ]
            if others := listed([*by_name][_MOST_SIZES_IN_HEADLINE:]):
                said.append(f"{others} got {way} too.")
        return f"Since {date_of(self.old)}, {' '.join(said) or 'no change has been shown.'}"


class _Measured(NamedTuple):
    metric: str
    title: str
    old: float
    new: float
    text: Callable[[float], str]
    is_large: bool
    chance: float | None
    """Of so great a change in this direction, by luck. None with too few trials."""
    higher_is_better: bool = False


def date_of(run: Results) -> str:
    return formatting.day_and_time(datetime.fromisoformat(run.created_at))


def _chance_of_shift(old: Sequence[float], new: Sequence[float], rose: bool) -> float | None:
    """Mann and Whitney's one-sided test, with ties."""
    if min(len(old), len(new)) < _FEWEST_TRIALS:
        return None
    _, group, sizes = np.unique([*old, *new], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    spread = math.sqrt(ranks.var(ddof=1) * len(old) * len(new) / len(ranks))
    score = float((ranks[len(old) :] - ranks.mean()).sum()) / spread if spread else 0.0
    return NORMAL.cdf(-score if rose else score)


def _by_round(cell: Cell, read: Callable[[Sample], float | None]) -> list[float]:
    rounds = defaultdict(list)
    for sample in cell.samples:
        if (value := read(sample)) is not None:
            rounds[round_of(sample)].append(value)
    return [fmean(values) for values in rounds.values()]


def _apart(old: float, new: float, ratio: float) -> bool:
    return old != new and max(old, new) >= ratio * min(old, new)


def _speed(metric: Metric, old: Cell, new: Cell) -> Iterator[_Measured]:
    before, after = old.median(metric.key), new.median(metric.key)
    if before is None or after is None:
        return
    noticeable = metric.is_speed or abs(after - before) >= _LEAST_TIME_S
    large = noticeable and _apart(before, after, _LEAST_SPEED_RATIO)
    rounds = _by_round(old, metric.value), _by_round(new, metric.value)
    chance = (
        None if is_spoiled(old) or is_spoiled(new) else _chance_of_shift(*rounds, after > before)
    )
    yield _Measured(
        metric.key, metric.title, before, after, metric.text, large, chance, metric.is_speed
    )


def _errors(old: Cell, new: Cell) -> Iterator[_Measured]:
    def failed(sample: Sample) -> float | None:
        return None if sample.error_kind == "engine" else float(not succeeded(sample))

    before, after = (cell.errors.total() / cell.requests for cell in (old, new))
    chance = _chance_of_shift(_by_round(old, failed), _by_round(new, failed), after > before)
    large = abs(after - before) >= _LEAST_SHARE
    yield _Measured(
        "error_rate", "Failed requests", before, after, formatting.percent, large, chance
    )


def _right_answers(old: Cell, new: Cell, same_cases: bool) -> Iterator[_Measured]:
    was, now = (case_scores((s.case, s.correct) for s in cell.samples) for cell in (old, new))
    if not (was and now):
        return
    before, after = fmean(was.values()), fmean(now.values())
    chance = _chance_of_shift([*was.values()], [*now.values()], after > before)
    if same_cases and chance is not None:
        sign = 1 if after > before else -1
        chance = chance_of_lead(sign * (now[case] - was[case]) for case in was if case in now)
    large = abs(after - before) >= _LEAST_SHARE
    yield _Measured(
        "correct_share", "Right answers", before, after, formatting.percent, large, chance, True
    )


def _cost(old: Cell, new: Cell) -> Iterator[_Measured]:
    def usd(sample: Sample) -> float | None:
        return sample.cost.usd if sample.cost else None

    if not (old.costs and new.costs):
        return
    before, after = old.costs.per_thousand_usd, new.costs.per_thousand_usd
    chance = _chance_of_shift(_by_round(old, usd), _by_round(new, usd), after > before)
    large, title = _apart(before, after, _LEAST_COST_RATIO), "Cost of 1,000 requests"
    yield _Measured("per_thousand_usd", title, before, after, formatting.usd, large, chance)


def _verdict(found: _Measured, alpha: float) -> Direction | None:
    if found.chance is None or (found.is_large and found.chance >= alpha):
        return None
    if not found.is_large:
        return "same"
    return "better" if (found.new > found.old) == found.higher_is_better else "worse"


def _why_no_verdicts(old: Results, new: Results) -> str:
    if "race" in (old.kind, new.kind):
        return "A race is one request for each lane, which cannot tell a change from luck."
    if old.state != "complete" or new.state != "complete":
        return "Verdicts need two complete runs."
    unlike = listed(part for part in plan_differences([old, new]) if part in _CHANGES_THE_WORK)
    return unlike and f"The runs differ in their {unlike}, so a change may not be the vendor's."


def compare(old: Results, new: Results) -> Comparison:
    """Lanes are matched by label, at each stage that both runs have."""
    earlier, findings = Findings(old), Findings(new)
    names = {
        lane.label: name
        for each in (earlier, findings)
        for lane, name in zip(each.results.lanes, each.names, strict=True)
    }
    before = {(old.lanes[c.lane].label, c.setting): c for c in earlier.cells}
    after = {(new.lanes[c.lane].label, c.setting): c for c in findings.cells}
    pairs = {key: (before[key], cell) for key, cell in after.items() if key in before}
    no_verdicts, changes = _why_no_verdicts(old, new), []
    same_cases = bool(old.cases_digest) and old.cases_digest == new.cases_digest
    for (label, setting), (was, now) in pairs.items():
        speeds = (each for metric in findings.metrics.values() for each in _speed(metric, was, now))
        others = (*_errors(was, now), *_right_answers(was, now, same_cases), *_cost(was, now))
        changes += [
            Change(
                *(label, names[label], new.lanes[now.lane].simulated, setting),
                *(each.metric, each.title, each.old, each.new),
                *(each.text(each.old), each.text(each.new)),
                None if no_verdicts else _verdict(each, ALPHA / _KINDS_OF_FIGURE / len(pairs)),
            )
            for each in (*speeds, *others)
        ]
    unmatched = listed({names[key[0]]: 0 for key in before | after if key not in pairs})
    spoiled = listed({names[key[0]]: 0 for key in pairs if any(map(is_spoiled, pairs[key]))})
    notes = {
        no_verdicts: no_verdicts,
        f"Only one of the runs has {unmatched}, at some or all stages.": unmatched,
        f"This computer fell behind for {spoiled}, so those speeds get no verdict.": spoiled,
        "The runs were made in different locations.": old.location != new.location,
        "The run given as the new one is the older of the two.": new.created_s < old.created_s,
        "Simulated lanes say nothing about any real vendor.": findings.simulated,
    }
    return Comparison(old, new, changes, [note for note, holds in notes.items() if holds])
