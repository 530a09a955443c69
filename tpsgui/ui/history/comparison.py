"""Two races next to each other: each lane's figures in both, and the differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tpsgui.decision.changes import Comparison
from tpsgui.drawing.theme import Theme
from tpsgui.measure.figures import Unit
from tpsgui.model.names import timeline_names
from tpsgui.model.round import Round
from tpsgui.racing.curves import amount_curve
from tpsgui.racing.snapshot import LaneProgress, Snapshot, State, snapshots
from tpsgui.store.identity import lane_key, question_key
from tpsgui.text.formatting import day_and_time
from tpsgui.text.phrases import marked, shortened
from tpsgui.ui.kit.charts import ChartView
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import Card, column, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, label
from tpsgui.wording import standings_text
from tpsgui.wording.bench.changes import change_figures
from tpsgui.wording.chart import Axis, Chart, Series
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.lane_text import state_words
from tpsgui.wording.race_changes import NO_VERDICT, Change, Figure, change_of, changes


class Pair(NamedTuple):
    name: str
    before: Snapshot | None
    after: Snapshot | None


def final_lanes(race: Round, unit: Unit) -> list[Snapshot]:
    return snapshots([LaneProgress(timeline) for timeline in race.lanes], unit)


def paired(before: Sequence[Snapshot], after: Sequence[Snapshot]) -> list[Pair]:
    """The later race's lanes, then those that only the earlier one had. Labels match them."""
    spare = {index: lane.timeline.label for index, lane in enumerate(before)}
    found: list[tuple[Snapshot, Snapshot | None, Snapshot | None]] = []
    for lane in after:
        key = lane.timeline.label
        match = next((index for index in spare if spare[index] == key), -1)
        found.append((lane, before[match] if spare.pop(match, None) else None, lane))
    found += [(before[index], before[index], None) for index in spare]
    titles = timeline_names([lane.timeline for lane, _, _ in found])
    return [
        Pair(marked(title, lane.timeline.simulated), old, new)
        for title, (lane, old, new) in zip(titles, found, strict=True)
    ]


def _remark(pair: Pair) -> str:
    remarks = []
    for when, lane in (("Earlier", pair.before), ("Later", pair.after)):
        if lane is None:
            remarks.append(f"Not in the {when.lower()} race")
        elif lane.state is not State.FINISHED:
            remarks.append(f"{when}: {state_words(lane)}")
        elif shortfall := standings_text.shortfall_text(lane):
            remarks.append(f"{standings_text.SHORTFALL_MARK} {when}: {shortfall.lower()}")
    if len({lane_key(lane.timeline) for lane in (pair.before, pair.after) if lane}) > 1:
        remarks.append("Its model, address or settings differ")
    return ". ".join(remarks)


def _by_label(found: Comparison) -> dict[str, list[Change]]:
    """The figures that `tpsgui compare` gives. A failure is told in the notes instead."""
    metrics, by_label = found.new.metrics, defaultdict(list)
    for each in (each for each in found.changes if each.metric != "error_rate"):
        metric, figures = metrics.get(each.metric), []
        title, old_text, new_text = change_figures(found, each)
        sides = ((found.old.results, each.old, old_text), (found.new.results, each.new, new_text))
        for run, value, text in sides:
            own = (s for s in run.samples if run.lanes[s.lane].label == each.lane)
            estimate = any(
                metric.is_estimate(s) if metric else s.cost and s.cost.estimate for s in own
            )
            figures.append(Figure(value, f"≈ {text}" if estimate else text))
        is_time = bool(metric and not metric.is_speed)
        by_label[each.lane].append(change_of(title, figures[0], figures[1], is_time))
    return by_label


def _rows(pair: Pair, by_label: dict[str, list[Change]], length: int) -> Iterator[tuple[str, ...]]:
    """An agent, or a lane that finished only one of the races, has its standings' figures."""
    old, new = pair.before, pair.after
    found = by_label.get(new.timeline.label) if old and new and not (old.task or new.task) else None
    name, remark = pair.name, _remark(pair)
    for change in found or changes(old, new, length) or [Change("", "", "", "")]:
        yield (name, *change, "", remark)
        name = remark = ""


def _conditions(before: Round, after: Round) -> str:
    old, new = ({question_key(t.first_step) for t in race.lanes} for race in (before, after))
    unknown = None in old | new
    remarks = {
        "A private race keeps no prompt, so the prompts may differ.": unknown,
        "The prompts differ.": not unknown and not old & new,
        "They ran in different locations.": before.run.location != after.run.location,
        "Only one of them ran its lanes one at a time.": before.run.plan.one_at_a_time
        != after.run.plan.one_at_a_time,
    }
    return " ".join(remark for remark, holds in remarks.items() if holds)


def _chart(pairs: Sequence[Pair]) -> Chart:
    earlier, later = [], []
    for index, pair in enumerate(pairs):
        name = shortened(pair.name, 28)
        if pair.before:
            points, shown = amount_curve(pair.before), "" if pair.after else name
            earlier.append(Series(index, points, shown, "ghost", hover_name=f"{name}, earlier"))
        if pair.after:
            later.append(Series(index, amount_curve(pair.after), name))
    return Chart("two", "", Axis(unit="s"), Axis(unit="tokens"), earlier + later, names_above=True)


class ComparisonDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        races: Sequence[Round],
        found: Comparison,
        length: int,
        theme: Theme,
    ) -> None:
        """`races` are the earlier and the later, and `found` is their comparison."""
        unit: Unit = "standard_tokens"
        super().__init__(parent, "Two races compared", "Close", reject="")
        before, after = races
        by_label = _by_label(found)
        pairs = paired(final_lanes(before, unit), final_lanes(after, unit))
        names = [ElidedLabel("strong"), ElidedLabel("strong")]
        for name, when, race in zip(names, ("Earlier", "Later"), (before, after), strict=True):
            started = day_and_time(datetime.fromisoformat(race.run.created_at).astimezone())
            name.setText(
                " · ".join(filter(None, (f"{when}: {started}", race.run.location, race.name)))
            )
        self.conditions = label(_conditions(before, after), "warning", wrap=True)
        self.table = TextTable(
            "Changes",
            ["Lane", "Figure", ">Earlier", ">Later", ">Difference", "", "Notes"],
            [row for pair in pairs for row in _rows(pair, by_label, length)],
            [0, 200, 90, 90, 100, 20, 0],
        )
        plot = ChartView(theme)
        plot.show_chart(_chart(pairs), theme)
        plot.setMinimumHeight(110)
        amount = AMOUNTS[unit]
        caption = f"{amount.capitalize()} over time. Pale lines are the earlier race."
        if any(timeline.earlier_steps for race in races for timeline in race.lanes):
            caption += " Only each agent's last step is drawn."
        body = column(label(caption, "muted"), plot, self.table)
        body.setStretch(1, 2)
        body.setStretch(2, 4)
        self.lay_out(
            column(*names, self.conditions, gap=3),
            Card(body),
            label(NO_VERDICT, "muted", wrap=True),
        )
        self.conditions.setVisible(bool(self.conditions.text()))
        self.resize(size_on_screen(self, QSize(1000, 820)))
