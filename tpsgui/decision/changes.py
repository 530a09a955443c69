"""What changed between two runs. Vendors drift by the hour, so a change needs evidence and size."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from tpsgui.analysis.accuracy import Scores, case_scores, chance_of_lead
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.dependence import round_of
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import Metric, succeeded
from tpsgui.analysis.pairs import has_expected
from tpsgui.analysis.statistics import ALPHA, chance_of_shift
from tpsgui.decision.compared import Compared, compared, standard_of
from tpsgui.decision.contest import Contest
from tpsgui.decision.differences import Difference, all_differences
from tpsgui.decision.right import needs_votes
from tpsgui.model.results import Results, Sample
from tpsgui.model.stages import Stage

Direction = Literal["better", "worse", "same"]
ERROR_RATE, CORRECT_SHARE, COST = "error_rate", "correct_share", "per_thousand_usd"
JUDGED_QUALITY, UNSETTLED_SHARE = "judged_quality", "unsettled_share"

_LEAST_SPEED_RATIO = 1.2
_LEAST_TIME_S = 0.02
_LEAST_COST_RATIO = 1.05
_LEAST_SHARE = 0.02
_LEAST_QUALITY = 0.05
_FEWEST_TRIALS = 5
_KINDS_OF_FIGURE = 4
"""Speed, errors, right answers and cost. The figures of speed mostly move together."""


@dataclass(frozen=True)
class Change:
    lane: str
    """Its label."""
    stage: Stage | None
    """None for a figure of the whole run."""
    metric: str
    old: float
    new: float
    direction: Direction | None
    """None if the runs cannot tell."""
    causes: Sequence[Difference]
    """The user's own changes that would explain it."""
    is_model_judged: bool = False
    against: str | None = None
    """Of judged quality: the label of the reference lane, or None for the log."""

    @property
    def verdict(self) -> Direction | None:
        """On the vendor, who is not blamed or praised for the user's changes."""
        return None if self.causes else self.direction

    @property
    def gravity(self) -> tuple[bool, float]:
        """Wrong answers and failures outrank speed and cost. Then the larger change does."""
        if self.metric in (CORRECT_SHARE, ERROR_RATE, JUDGED_QUALITY, UNSETTLED_SHARE):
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
    unchecked: list[str]
    """Labels of the lanes whose quality is not compared: one run lacks votes on the same terms."""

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


def _share_of_cases(metric: str, was: Scores, now: Scores, same_cases: bool) -> Iterator[_Shift]:
    if not (was and now):
        return
    before, after = fmean(was.values()), fmean(now.values())
    chance = _chance([*was.values()], [*now.values()], after > before)
    if same_cases and chance is not None:
        sign = 1 if after > before else -1
        chance = chance_of_lead(sign * (now[case] - was[case]) for case in was if case in now)
    large = abs(after - before) >= _LEAST_SHARE
    yield _Shift(metric, before, after, large, chance, higher_is_better=metric == CORRECT_SHARE)


def _right_answers(
    runs: Sequence[Findings], cells: Sequence[Cell], same_cases: bool
) -> Iterator[_Shift]:
    """Where a vendor's free text goes wrong, rules call it unsettled, so that share counts too."""
    marks = [
        [(s.case, run.ballots.mark_of(s)) for s in filter(has_expected, cell.samples)]
        for run, cell in zip(runs, cells, strict=True)
    ]
    was, now = map(case_scores, marks)
    yield from _share_of_cases(CORRECT_SHARE, was, now, same_cases)
    was, now = (case_scores((case, mark is None) for case, mark in each) for each in marks)
    if any([*was.values(), *now.values()]):
        yield from _share_of_cases(UNSETTLED_SHARE, was, now, same_cases)


def _votes_by_lane(run: Findings) -> dict[str, tuple[str | None, Compared]]:
    """With the label of the lane that each was held against."""
    contest = Contest([run])
    if not (run.complete and needs_votes(contest)):
        return {}
    standard = standard_of(contest)
    against = standard.entrant.label if standard.entrant else None
    others = (each for each in contest.entrants if each is not standard.entrant)
    return {each.label: (against, compared(contest, each, standard, 0)) for each in others}


def _quality(old: Compared, new: Compared) -> _Shift:
    def by_conversation(found: Compared) -> list[float]:
        scores = defaultdict(list)
        for pair in found.scores:
            if (score := pair.judge if found.verdict.basis == "judge" else pair.people) is not None:
                scores[pair.conversation].append(score)
        return [fmean(each) for each in scores.values()]

    before, after = old.verdict.preference.mean, new.verdict.preference.mean
    chance = _chance(by_conversation(old), by_conversation(new), after > before)
    large = abs(after - before) >= _LEAST_QUALITY
    return _Shift(JUDGED_QUALITY, before, after, large, chance, higher_is_better=True)


def _judged_changes(
    old: Findings, new: Findings, differences: Sequence[Difference]
) -> tuple[list[Change], list[str]]:
    """And the labels of the lanes that cannot be compared so."""
    before, after = _votes_by_lane(old), _votes_by_lane(new)
    labels, changes, unchecked = [label for label in after if label in before], [], []
    for label in labels:
        (was_against, was), (against, now) = before[label], after[label]
        if not (was.scores and now.scores and was_against == against):
            unchecked.append(label)
            continue
        shift, is_judged = _quality(was, now), was.is_model_judged or now.is_model_judged
        causes = [d for d in differences if d.lane in (None, label, against) and d.effect == "work"]
        direction = _direction(shift, ALPHA / _KINDS_OF_FIGURE / len(labels))
        figures = JUDGED_QUALITY, shift.old, shift.new
        changes.append(Change(label, None, *figures, direction, causes, is_judged, against))
    return changes, unchecked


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
    old = old.labelled_like([new])
    earlier, later = Findings(old), Findings(new)
    before = {(old.lanes[cell.lane].label, cell.stage): cell for cell in earlier.cells}
    after = {(new.lanes[cell.lane].label, cell.stage): cell for cell in later.cells}
    pairs = {key: (before[key], cell) for key, cell in after.items() if key in before}
    differences, obstacle, changes = all_differences([old, new]), _obstacle(old, new), []
    same_cases = bool(old.cases_digest) and old.cases_digest == new.cases_digest
    for (label, stage), (was, now) in pairs.items():
        own = [each for each in differences if each.lane in (None, label)]
        speeds = (each for metric in later.metrics.values() for each in _speed(metric, was, now))
        answers = _right_answers((earlier, later), (was, now), same_cases)
        others = (*_errors(was, now), *answers, *_cost(was, now))
        for shift in (*speeds, *others):
            effects = ("work", "cost") if shift.metric == COST else ("work",)
            causes = [each for each in own if each.effect in effects]
            alpha = ALPHA / _KINDS_OF_FIGURE / len(pairs)
            direction = None if obstacle else _direction(shift, alpha)
            is_judged = shift.metric == CORRECT_SHARE and any(
                run.ballots.is_marked_by_judge(s.lane, s.case)
                for run, cell in ((earlier, was), (later, now))
                for s in cell.samples
            )
            figures = shift.metric, shift.old, shift.new
            changes.append(Change(label, stage, *figures, direction, causes, is_judged))
    judged, unchecked = _judged_changes(earlier, later, differences)
    unmatched = dict.fromkeys(key[0] for key in before | after if key not in pairs)
    spoiled = dict.fromkeys(key[0] for key in pairs if any(c.is_spoiled for c in pairs[key]))
    return Comparison(
        earlier, later, judged + changes, differences, obstacle, [*unmatched], [*spoiled], unchecked
    )
