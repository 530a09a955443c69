"""Two races next to each other: each lane's figures in both, and the differences."""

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
from tpsgui.store.identity import question_key
from tpsgui.system.masks import matched_names
from tpsgui.text.formatting import day_and_time
from tpsgui.text.phrases import marked, shortened
from tpsgui.ui.kit.charts import ChartView
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import Card, column, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import ElidedLabel, label
from tpsgui.wording import standings_text
from tpsgui.wording.chart import Axis, Chart, Series
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.lane_text import state_words
from tpsgui.wording.race_changes import NO_VERDICT, ChangeRow, change_rows, changed_settings


class LanePair(NamedTuple):
    name: str
    before: Snapshot | None
    after: Snapshot | None


def final_lanes(race: Round, unit: Unit) -> list[Snapshot]:
    return snapshots([LaneProgress(timeline) for timeline in race.lanes], unit)


def paired(before: Sequence[Snapshot], after: Sequence[Snapshot]) -> list[LanePair]:
    """The later race's lanes, then those that only the earlier one had. Labels match them."""
    earlier, later = ([lane.timeline.label for lane in race] for race in (before, after))
    spare = dict(enumerate(matched_names(earlier, later)))
    found: list[tuple[Snapshot, Snapshot | None, Snapshot | None]] = []
    for lane in after:
        key = lane.timeline.label
        match = next((index for index in spare if spare[index] == key), -1)
        found.append((lane, before[match] if spare.pop(match, None) else None, lane))
    found += [(before[index], before[index], None) for index in spare]
    titles = timeline_names([lane.timeline for lane, _, _ in found])
    return [
        LanePair(marked(title, lane.timeline.simulated), old, new)
        for title, (lane, old, new) in zip(titles, found, strict=True)
    ]


def _remarks(pair: LanePair) -> Iterator[str]:
    for when, lane in (("Earlier", pair.before), ("Later", pair.after)):
        if lane is None:
            yield f"Not in the {when.lower()} race"
        elif lane.state is not State.FINISHED:
            yield f"{when}: {state_words(lane)}"
        elif shortfall := standings_text.shortfall_text(lane):
            yield f"{standings_text.SHORTFALL_MARK} {when}: {shortfall.lower()}"


def _rows(pair: LanePair, found: Comparison) -> Iterator[tuple[str, ...]]:
    label = pair.after.timeline.label if pair.after else ""
    name, remark = pair.name, ". ".join([*_remarks(pair), *changed_settings(found, label)])
    for change in change_rows(found, label).values() or [ChangeRow("", "", "", "")]:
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


def _chart(pairs: Sequence[LanePair]) -> Chart:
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
        theme: Theme,
    ) -> None:
        """`races` are the earlier and the later, and `found` is their comparison."""
        unit: Unit = "standard_tokens"
        super().__init__(parent, "Two races compared", "Close", reject="")
        before, after = races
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
            [row for pair in pairs for row in _rows(pair, found)],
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
