"""What the presenter sees while the stage is on another screen."""

from datetime import datetime
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from tpsgui.model.names import timeline_names
from tpsgui.system.limits import MAX_LANES
from tpsgui.text.failures import failure_message
from tpsgui.text.formatting import day_and_time, duration, lane_letter
from tpsgui.text.phrases import shortened
from tpsgui.ui.kit.layouts import GAP_PX, STRETCH, Card, boxed, column, row
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import button, label, set_role, show_message
from tpsgui.ui.present.prompt_field import PromptField
from tpsgui.ui.present.view import StageView
from tpsgui.wording.lane_text import lane_warnings, state_title

_REFRESH_MS = 250
_LONGEST_PROMPT = 280
_BUTTONS_IN_A_ROW = 4


class Console(QWidget):
    def __init__(self, stage: StageView) -> None:
        super().__init__()
        self.setAccessibleName("Presenter's console")
        self._stage, self._show = stage, stage.show_runner
        self.now, self.next = label(role="heading", wrap=True), label(role="heading", wrap=True)
        self.rehearsal, self.problem = label(wrap=True), label(wrap=True)
        self._next_title = label(role="muted")
        self.prompt_field = PromptField()
        self.prompt_field.ended.connect(self._take_prompt)
        titles = ["", "Lane", "State", ">First token", "", "Notes"]
        self.lanes = TextTable("Lanes on stage", titles, [], [34, 260, 110, 90, 20])
        grid = QGridLayout()
        self.buttons = {
            index: button("", partial(stage.run_command, index))
            for index, command in enumerate(stage.commands())
            if command.title and not command.keys[0].startswith(("1", "Shift+", "="))
        }
        for place, each in enumerate(self.buttons.values()):
            each.setMinimumHeight(38)
            grid.addWidget(each, *divmod(place, _BUTTONS_IN_A_ROW))
            grid.setColumnStretch(place % _BUTTONS_IN_A_ROW, 1)
        self.vote_buttons = [
            button(lane_letter(place), partial(self._vote, place)) for place in range(MAX_LANES)
        ]
        tie = button("Tie", partial(self._vote, None))
        self._votes = boxed(
            row(label("The room prefers", "strong"), *self.vote_buttons, tie, STRETCH)
        )
        prompts = row(gap=GAP_PX)
        prompts.addWidget(
            Card(column(label("On stage", "muted"), self.now, STRETCH, self.rehearsal)), 1
        )
        prompts.addWidget(Card(column(self._next_title, self.next, STRETCH, self.prompt_field)), 1)
        layout = column(
            prompts, self.problem, Card(column(self.lanes)), self._votes, grid, gap=GAP_PX
        )
        layout.setStretch(0, 2)
        layout.setStretch(2, 3)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        stage.add_keys(self)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def refresh(self) -> None:
        show, scene = self._show, self._stage.scene
        if scene is None:
            return
        self.now.setText(shortened(" ".join(scene.title.split()), _LONGEST_PROMPT))
        number = (show.prompt_index + 1) % max(1, len(show.prompts))
        has_next = len(show.prompts) > 1
        self._next_title.setText(
            f"Next: {number + 1} of {len(show.prompts)}" if has_next else "Next"
        )
        text = " ".join(show.prompts[number].text.split()) if has_next else ""
        self.next.setText(shortened(text, _LONGEST_PROMPT))
        if show.rehearsal:
            when = day_and_time(datetime.fromisoformat(show.rehearsal.run.created_at))
            verb = "Playing the rehearsal of" if show.playing == "rehearsal" else "Rehearsed"
            show_message(self.rehearsal, f"{verb} {when}", "good")
        else:
            show_message(self.rehearsal, "No rehearsal to fall back on", "warning")
        show_message(self.problem, show.problem, "danger")
        names = timeline_names([lane.timeline for lane in scene.lanes])
        rows = [
            (
                lane_letter(index),
                names[index],
                state_title(lane.state),
                duration(lane.figures.ttft_s),
                "",
                failure_message(lane.tally.end) or ", ".join(lane_warnings(lane)),
            )
            for index, lane in enumerate(scene.lanes)
        ]
        if rows != self.lanes.texts():
            self.lanes.show_rows(len(rows), rows.__getitem__)
        self._votes.setVisible(bool(votable := show.votable_places()))
        for place, each in enumerate(self.vote_buttons):
            each.setVisible(place in votable)
            set_role(each, "primary" if [place] == list(scene.favourites) else "")
        commands = self._stage.commands()
        urged = "P" if show.has_failed and show.rehearsal else "Space"
        for index, each in self.buttons.items():
            command = commands[index]
            each.setText(f"{command.title.partition(' (')[0]}   {command.key_name}")
            each.setEnabled(command.enabled)
            set_role(each, "primary" if command.keys[0] == urged else "")

    def _vote(self, place: int | None) -> None:
        if self._show.votable_places():
            self._show.vote(place)

    def _take_prompt(self, text: str) -> None:
        self._stage.take_prompt(text)
        self.setFocus()
