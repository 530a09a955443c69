"""One lane's pane: who it is, its instruments, any trouble, and its text."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.decision.changes import compare
from tpsgui.drawing.dashboard import COMPACT_HEIGHT_PX, dashboard_height
from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import widest_title_px
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.theme import Theme
from tpsgui.model.round import Round
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.failures import failure_message, failure_title
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import SAVED_WITHOUT_TEXT
from tpsgui.ui.kit.layouts import STRETCH, Card, column, row, rule
from tpsgui.ui.kit.widgets import ElidedLabel, button, icon, label, tooltip
from tpsgui.ui.race.board.dashboard_view import DashboardView
from tpsgui.ui.race.board.pane_header import PaneHeader
from tpsgui.ui.race.board.reply_view import ReplyView
from tpsgui.wording.explanations import warning_sentences, warning_title
from tpsgui.wording.lane_text import state_title
from tpsgui.wording.race_changes import NO_VERDICT, change_rows, change_summary
from tpsgui.wording.standings_text import SHORTFALL_MARK

_ROOMY_HEIGHT_PX = 290
_TWO_LINE_HEIGHT_PX = 205
_NARROW_PX = 290
_BESIDE_NAME_PX = 180
_LONGEST_WARNINGS = 24
_TALLEST_DASHBOARD_SHARE = 0.36


class Pane(Card):
    edit_wanted = Signal()
    key_wanted = Signal()
    details_wanted = Signal(str)

    def __init__(self, index: int, theme: Theme, fill_menu: Callable[[QMenu], None]) -> None:
        super().__init__()
        self._index, self._theme = index, theme
        self._shown: object = None
        self._compared: object = None
        self._compact = self._low = self._narrow = False
        self._lane: Snapshot | None = None
        letter = lane_letter(index)

        self.header = PaneHeader(index, fill_menu)
        self.dashboard = DashboardView()
        self.dashboard.setAccessibleName(f"Lane {letter} figures")
        self.dashboard.explanation_wanted.connect(self.details_wanted)
        self.failure = label(role="danger", wrap=True)
        self.failure.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.failure.setMinimumHeight(16)
        self.key_button = button("Set the key…", self.key_wanted.emit)
        self.warnings = button("", self._explain_warnings, "warning")
        self.warnings.setMinimumWidth(18)
        self.fold_button = button("", self._toggle_reasoning, "fold")
        self.fold_button.setIconSize(QSize(11, 11))
        self.reply = ReplyView(theme, theme.lane(index))
        self.reply.setAccessibleName(f"Lane {letter} reply")

        self.change = ElidedLabel("muted")
        self.change.hide()
        self._rule = rule()
        self._above, self._below = row(self.fold_button, STRETCH), row(self.warnings, STRETCH)
        self._layout = column(
            self.header,
            self.dashboard,
            self._rule,
            self.failure,
            row(self.key_button, STRETCH),
            self._above,
            self.reply,
            self._below,
            self.change,
            gap=5,
        )
        self._layout.setStretchFactor(self.reply, 1)
        self.hold(self._layout)
        self.set_theme(theme)

    def tab_stops(self) -> list[QWidget]:
        buttons = [self.key_button, self.fold_button]
        return [
            self.header.menu_button,
            self.header.inspect_button,
            self.dashboard,
            *buttons,
            self.reply,
            self.warnings,
        ]

    def set_theme(self, theme: Theme) -> None:
        self._theme, self._shown = theme, None
        self.header.set_theme(theme)
        self.reply.set_theme(theme, theme.lane(self._index))

    def show_lane(self, lane: Snapshot, dial: Dial, figures_due: bool) -> None:
        self._lane = lane
        self.dashboard.show_lane(
            lane, dial, self._theme.lane(self._index), self._theme, figures_due
        )
        self.reply.show_lane(lane)
        self._show_labels(lane)

    def show_change(self, earlier: Snapshot | None, length: int) -> None:
        """How the lane differs from its last run on this prompt, once it has ended."""
        lane, summary = self._lane, ""
        compared = earlier and lane and (earlier.tally, lane.tally, lane.running, length)
        if compared == self._compared:
            return
        self._compared = compared
        if earlier and lane and not lane.running:
            label = lane.timeline.label
            old, new = (
                Round.alone(replace(each.timeline, label=label)).results(length, [each.tally])
                for each in (earlier, lane)
            )
            rows = change_rows(compare(old, new), label)
            summary = change_summary(rows, bool(lane.task))
            mark = f"{SHORTFALL_MARK} " if earlier.figures.shortfalls else ""
            self.change.setText(mark + summary)
            lines = [f"{e.title}: {e.before} last time, {e.after} now" for e in rows.values()]
            trouble = warning_sentences(earlier.figures.shortfalls, earlier.tally)
            lines += [f"Last time: {sentence}" for sentence in trouble]
            self.change.setToolTip(tooltip("\n".join([*lines, "", NO_VERDICT])))
        self.change.setVisible(bool(summary))

    def _show_labels(self, lane: Snapshot) -> None:
        """These change seldom, and each change costs a new layout."""
        thought = bool(lane.tally.reasoning)
        facts = (
            self.header.title.others,
            lane.timeline.lane,
            lane.tally,
            lane.state,
            lane.figures.warnings,
            lane.tally.detail.upstream,
        )
        shown = (facts, thought, self.reply.reasoning_shown, self._compact, self._low, self._narrow)
        if shown == self._shown:
            return
        self._shown = shown
        self.header.show_lane(lane, self._theme)
        title, end = self.header.title.text(), lane.tally.end
        self.setAccessibleName(
            f"Lane {lane_letter(self._index)}: {title}, {state_title(lane.state)}"
        )

        failure = f"{failure_title(end)}. {failure_message(end)}" if end and end.cause else ""
        self.failure.setText(failure)
        self.failure.setToolTip(tooltip(failure))
        self.failure.setVisible(bool(failure))
        self.key_button.setVisible(bool(end and end.error_kind == "auth"))
        titles = " · ".join(map(warning_title, lane.figures.warnings))
        first, *others = titles.split(" · ")
        brief = titles
        if others and len(titles) > _LONGEST_WARNINGS:
            brief = f"{len(others) + 1} warnings: {first}, …"
        self.warnings.setText("⚠" if self._compact else f"⚠ {brief}")
        self.warnings.setAccessibleName(f"Warnings: {titles}")
        self.warnings.setToolTip(tooltip(self._warning_text()))
        self.warnings.setVisible(bool(lane.figures.warnings) and not failure)

        kind = "Reasoning summary" if lane.tally.summarised else "Reasoning"
        self.fold_button.setText("" if self._compact else kind)
        self.fold_button.setToolTip(f"Fold or unfold the {kind.lower()}")
        self.fold_button.setIcon(icon("down" if self.reply.reasoning_shown else "right"))
        self.fold_button.setAccessibleName(
            f"{'Fold' if self.reply.reasoning_shown else 'Unfold'} {kind}"
        )
        self.fold_button.setVisible(thought)
        ready = lane.state is State.READY
        withheld = "" if lane.timeline.prompt.has_content else SAVED_WITHOUT_TEXT
        self.reply.setPlaceholderText("The reply streams in here." if ready else withheld)
        self._fit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.header.open_menu(event.globalPos())

    def _warning_text(self) -> str:
        if (lane := self._lane) is None:
            return ""
        return "\n\n".join(warning_sentences(lane.figures.warnings, lane.tally))

    def _explain_warnings(self) -> None:
        self.details_wanted.emit(self._warning_text())

    def _toggle_reasoning(self) -> None:
        self.reply.toggle_reasoning()
        if self._lane:
            self._show_labels(self._lane)

    def _rearrange(self, compact: bool, low: bool, narrow: bool) -> None:
        self._compact, self._low, self._narrow = compact, low, narrow
        for home in (self.header.line, self._above, self._below):
            home.removeWidget(self.fold_button)
            home.removeWidget(self.warnings)
        self.header.arrange(low, narrow)
        for note, line in ((self.warnings, self._below), (self.fold_button, self._above)):
            (self.header.line if compact else line).insertWidget(2 if compact else 0, note)
        self._rule.setVisible(not compact)
        if self._lane:
            self._show_labels(self._lane)

    @property
    def _large(self) -> bool:
        return self.width() > 350 and self.height() > 480

    @property
    def _title_px(self) -> int:
        return 20 if self._large else 14

    def _fit(self) -> None:
        compact = self._compact
        self._layout.setContentsMargins(*((10, 5, 10, 5) if compact else (14, 9, 14, 10)))
        self._layout.setSpacing(2 if compact else 5)
        large = self._large
        self.reply.set_text_size(15 if large else 13)
        self.failure.setFont(font(15 if large else 13))
        self.header.title.setFont(font(self._title_px, strong=True))
        least_px = dashboard_height(0)
        height_px = min(
            dashboard_height(self.width() - 28), self.height() * _TALLEST_DASHBOARD_SHARE
        )
        self.dashboard.setFixedHeight(
            COMPACT_HEIGHT_PX if compact else int(max(least_px, height_px))
        )
        # In a small pane the cause of a failure matters more than empty instruments.
        self.dashboard.setVisible(not (compact and self.failure.text()))
        if self.failure.text():
            self._layout.invalidate()
            if self._layout.minimumHeightForWidth(self.width()) > self.height():
                self.dashboard.hide()

    def set_titles(self, titles: Sequence[str]) -> None:
        """Of all lanes. Where one is long, every pane gives its name more room."""
        if titles != self.header.title.others:
            self.header.title.others = titles
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        compact, low = self.height() < _ROOMY_HEIGHT_PX, self.height() < _TWO_LINE_HEIGHT_PX
        names_px = widest_title_px(self.header.title.others, self._title_px)
        shape = (compact, low, self.width() < max(_NARROW_PX, names_px + _BESIDE_NAME_PX))
        if shape != (self._compact, self._low, self._narrow):
            self._rearrange(*shape)
        self._fit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.edit_wanted.emit()
