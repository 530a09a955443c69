"""What changed between two runs, in sentences and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from tpsgui.analysis.findings import Findings
from tpsgui.decision.changes import (
    CORRECT_SHARE,
    COST,
    ERROR_RATE,
    JUDGED_QUALITY,
    UNSETTLED_SHARE,
    Change,
    Comparison,
    Direction,
)
from tpsgui.decision.differences import Difference
from tpsgui.model.names import lane_names
from tpsgui.text.formatting import day_and_time, percent, usd
from tpsgui.text.phrases import listed
from tpsgui.wording.bench.measures import brief_stage_text, metric_text, metric_title
from tpsgui.wording.bench.settings import change_text, setting_title
from tpsgui.wording.bench.votes import MODEL_JUDGED, judge_sentence, signed_points
from tpsgui.wording.table import Table, TableCell, Tone

NOTHING_IN_COMMON = "The two runs have no lane in common at the same load and prompt length."
_MOST_SIZES_IN_HEADLINE = 2
_SHARES = {
    ERROR_RATE: "Failed requests",
    CORRECT_SHARE: "Right answers",
    UNSETTLED_SHARE: "Answers that rules cannot settle",
}
_WAYS: tuple[Direction, ...] = ("worse", "better")
_TONES: dict[Direction | None, Tone] = {"worse": "danger", "better": "good"}
_OBSTACLES = {
    "race": "A race is one request for each lane, which cannot tell a change from luck.",
    "incomplete": "Verdicts need two complete runs.",
}


@dataclass(frozen=True)
class ChangesPage:
    headline: str
    notes: list[str]
    table: Table


def _date(run: Findings) -> str:
    return day_and_time(datetime.fromisoformat(run.results.created_at))


def change_figures(found: Comparison, change: Change) -> tuple[str, str, str]:
    """The title, and the figure before and after."""
    mark = f" ({MODEL_JUDGED})" if change.is_model_judged else ""
    if change.metric == JUDGED_QUALITY:
        title = f"Wins less losses in 100 answers{mark}"
        return title, signed_points(change.old), signed_points(change.new)
    if change.metric in _SHARES:
        return _SHARES[change.metric] + mark, percent(change.old), percent(change.new)
    if change.metric == COST:
        return "Cost of 1,000 requests", usd(change.old), usd(change.new)
    metric = found.new.metrics[change.metric]
    old, new = metric_text(metric, change.old), metric_text(metric, change.new)
    return metric_title(found.new, change.metric), old, new


class _Teller:
    def __init__(self, found: Comparison) -> None:
        self._found = found
        self._is_staged = len({change.stage for change in found.changes} - {None}) > 1
        self._names = {
            lane.label: name
            for run in (found.old, found.new)
            for lane, name in zip(run.results.lanes, lane_names(run.results), strict=True)
        }

    def _stage(self, change: Change) -> str:
        return brief_stage_text(self._found.new, change.stage) if change.stage else "All"

    def _went(self, change: Change) -> str:
        title, old, new = change_figures(self._found, change)
        where = f" with {self._stage(change)}" if self._is_staged and change.stage else ""
        return f"{title[0].lower()}{title[1:]} went from {old} to {new}{where}"

    def _setting(self, difference: Difference) -> str:
        owner = "the" if difference.lane is None else f"{self._names[difference.lane]}'s"
        return f"{owner} {change_text(difference, name_lane=False)}"

    def _of_vendors(self) -> Iterator[str]:
        for way in _WAYS:
            changes = self._found.gravest(way, is_vendors=True)
            for change in changes[:_MOST_SIZES_IN_HEADLINE]:
                yield f"{self._names[change.lane]} got {way}: {self._went(change)}."
            if others := changes[_MOST_SIZES_IN_HEADLINE:]:
                yield f"{listed(self._names[each.lane] for each in others)} got {way} too."

    def _of_settings(self) -> Iterator[str]:
        explained = [c for way in _WAYS for c in self._found.gravest(way, is_vendors=False)]
        for change in explained[:1]:
            yield (
                f"You changed {listed(map(self._setting, change.causes))}, and "
                f"{self._names[change.lane]}'s {self._went(change)}."
            )

    def _headline(self) -> str:
        """It gives each lane's gravest change, and those for the worse first."""
        since = _date(self._found.old)
        if not any(change.direction for change in self._found.changes):
            return f"These runs cannot show whether anything changed since {since}."
        if said := " ".join(self._of_vendors()):
            return " ".join([f"Since {since}, {said}", *self._of_settings()])
        return next(self._of_settings(), f"Since {since}, no change has been shown.")

    def _notes(self) -> Iterator[str]:
        found, old, new = self._found, self._found.old.results, self._found.new.results
        if found.obstacle:
            yield _OBSTACLES[found.obstacle]
        for difference in found.differences:
            doubt = ", so a change may not be the vendor's" if difference.effect == "work" else ""
            yield f"You changed {self._setting(difference)}{doubt}."
        if found.unmatched:
            names = listed(self._names[label] for label in found.unmatched)
            yield f"Only one of the runs has {names}, at some or all stages."
        if found.spoiled:
            names = listed(self._names[label] for label in found.spoiled)
            yield f"This computer fell behind for {names}, so those speeds get no verdict."
        for label in dict.fromkeys(each.against for each in found.changes if each.against):
            yield (
                f"Wins and losses are against {self._names[label]}'s answers in the same run. If "
                "every other vendor moved one way, it may be the one that changed."
            )
        if found.unchecked:
            yield (
                f"The quality of {listed(self._names[label] for label in found.unchecked)} is not "
                "compared: both runs need a review or a judge, against the same reference."
            )
        if any(change.is_model_judged for change in found.changes):
            for when, run in (("Before", found.old), ("After", found.new)):
                if run.ballots.judge:
                    yield f"{when}: {judge_sentence(run.ballots)}"
        if old.location != new.location:
            yield "The runs were made in different locations."
        if new.created_s < old.created_s:
            yield "The run given as the new one is the older of the two."
        if any(lane.simulated for lane in new.lanes):
            yield "Simulated lanes say nothing about any real vendor."

    def _row(self, change: Change) -> list[str | TableCell]:
        stage = [self._stage(change)] if self._is_staged else []
        said = (change.direction or "cannot tell").capitalize()
        if change.causes and change.direction in _TONES:
            said += f", with another {setting_title(change.causes[0].setting)}"
        verdict = TableCell(said, tone=_TONES.get(change.verdict))
        return [self._names[change.lane], *stage, *change_figures(self._found, change), verdict]

    def page(self) -> ChangesPage:
        found = self._found
        dates = [f">Before: {_date(found.old)}", f">After: {_date(found.new)}"]
        headings = ["Vendor", *(["Stage"] if self._is_staged else []), "Figure", *dates, "Change"]
        ordered = sorted(found.changes, key=lambda c: (c.verdict != "worse", c.verdict != "better"))
        table = Table.of("changes", "Figures", headings, map(self._row, ordered))
        return ChangesPage(self._headline(), [*self._notes()], table)


def changes_page(found: Comparison) -> ChangesPage:
    return _Teller(found).page()
