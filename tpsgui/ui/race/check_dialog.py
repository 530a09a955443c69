"""Shows how each lane fares in a check of the line-up."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.drawing.theme import Theme
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.check import check_prompt_for, finding, follow_check, passed
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, size_on_screen
from tpsgui.ui.kit.widgets import ElidedLabel, label, show_message
from tpsgui.ui.race.session import Conditions


class CheckDialog(Dialog):
    def __init__(self, parent: QWidget, lanes: Sequence[LaneProgress], theme: Theme) -> None:
        super().__init__(parent, "Check line-up", "Close", reject="")
        self.summary = label(role="strong")
        self.findings = [label(wrap=True) for _ in lanes]
        grid = QGridLayout()
        grid.setSpacing(10)
        grid.setColumnStretch(2, 1)
        for index, title in enumerate(timeline_names([lane.timeline for lane in lanes])):
            badge, name = QLabel(), ElidedLabel()
            badge.setPixmap(badge_pixmap(index, theme, 20))
            name.setText(title)
            name.setFixedWidth(190)
            for place, widget in enumerate((badge, name, self.findings[index])):
                grid.addWidget(widget, index, place)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(boxed(column(grid, STRETCH)))
        self.lay_out(self.summary, scroller)
        self.resize(size_on_screen(self, QSize(720, min(560, 150 + 44 * len(lanes)))))

    def show_lanes(self, lanes: Sequence[LaneProgress]) -> None:
        for lane, text in zip(lanes, self.findings, strict=True):
            role = "good" if passed(lane) else "danger" if lane.tally.end else "muted"
            show_message(text, finding(lane), role)
        if all(lane.tally.end for lane in lanes):
            self.summary.setText(f"{sum(map(passed, lanes))} of {len(lanes)} lanes are ready.")
        else:
            self.summary.setText("Trying each key and model, and loading local models…")


async def check_line_up(
    parent: QWidget, context: Context, lanes: Sequence[Lane], prompt: Prompt, how: Conditions
) -> None:
    prompts = [check_prompt_for(prompt)] * len(lanes)
    setup = await context.racer.prepare(lanes, prompts, how.options)
    if await how.consent(setup):
        race = context.racer.start(setup, how.one_at_a_time, save=False)
        dialog = CheckDialog(parent, race.lanes, context.line_up_theme)
        checking = context.spawn(follow_check(race, dialog.show_lanes))
        await accepted(dialog)
        checking.cancel()
