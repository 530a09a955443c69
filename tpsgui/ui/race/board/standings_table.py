"""The standings, with the choice of unit and of answer length."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem

from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import fitted_title
from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.drawing.standings_rows import StandingsRow, column_titles, standings_rows
from tpsgui.drawing.theme import Theme
from tpsgui.measure.figures import Unit
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import Snapshot
from tpsgui.store.settings import MOST_ANSWER_TOKENS
from tpsgui.system.limits import MAX_LANES
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.kit.inputs import spin_box
from tpsgui.ui.kit.layouts import STRETCH, Card, column, row
from tpsgui.ui.kit.tables import plain_table
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, tooltip
from tpsgui.wording.explanations import AMOUNTS, FIGURES, UNITS, warning_sentences
from tpsgui.wording.standings_text import SHORTFALL_MARK, shortfall_text

_UNIT_TITLES: dict[Unit, str] = {
    "standard_tokens": "Standard tokens/s",
    "tokens": "Provider tokens/s",
    "words": "Words/s",
    "characters": "Characters/s",
}
_RANK, _NAME, _TIME = 0, 1, 4
_COLUMN_WIDTHS_PX = {_RANK: 26, 2: 86, 3: 96, _TIME: 110}


class StandingsTable(Card):
    changed = Signal()

    def __init__(self, theme: Theme, unit: Unit, answer_tokens: int) -> None:
        super().__init__()
        self.unit_box = QComboBox()
        self.unit_box.setAccessibleName("Unit of speed")
        for index, (each, title) in enumerate(_UNIT_TITLES.items()):
            self.unit_box.addItem(title)
            self.unit_box.setItemData(index, tooltip(UNITS[each][1]), Qt.ItemDataRole.ToolTipRole)
        self.unit_box.setCurrentIndex(list(_UNIT_TITLES).index(unit))
        self.length_box = spin_box(answer_tokens, 1, MOST_ANSWER_TOKENS, " tokens")
        self.length_box.setAccessibleName("Answer length to compare")
        self.length_box.setToolTip(tooltip(FIGURES["standing"]))
        self.length_box.setFixedWidth(96)
        for box in (self.unit_box, self.length_box):
            box.setProperty("role", "small")
        self.unit_box.currentIndexChanged.connect(lambda: self.changed.emit())
        self.length_box.valueChanged.connect(lambda: self.changed.emit())

        self.table: QTableWidget = plain_table("Standings", ["", "", ">", ">", ">"], row_px=27)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setIconSize(QSize(17, 17))
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        for index, width_px in _COLUMN_WIDTHS_PX.items():
            header.resizeSection(index, width_px)
        self.note = ElidedLabel("muted")
        self.repeat_button = button(
            "Repeat 20 times", role="small", tip="Turn this race into a benchmark, with a verdict"
        )
        foot = row(self.note, self.repeat_button)
        foot.setStretch(0, 1)
        self.note.setMinimumHeight(22)
        self._scope = label("for", "muted")
        top = row(label("Standings", "strong"), self._scope, self.length_box, gap=6)
        self.hold(column(row(top, STRETCH, self.unit_box), self.table, foot, gap=3), 12, 8)
        self.set_theme(theme)
        self._lanes: Sequence[Snapshot] = ()
        header.sectionResized.connect(self._refit_names, Qt.ConnectionType.QueuedConnection)

    @property
    def unit(self) -> Unit:
        return list(_UNIT_TITLES)[self.unit_box.currentIndex()]

    @property
    def answer_tokens(self) -> int:
        return self.length_box.value()

    def compare_by(self, unit: Unit, answer_tokens: int) -> None:
        self.unit_box.setCurrentIndex(list(_UNIT_TITLES).index(unit))
        self.length_box.setValue(answer_tokens)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._badges = [QIcon(badge_pixmap(index, theme, 17)) for index in range(MAX_LANES)]

    def show_lanes(self, lanes: Sequence[Snapshot]) -> None:
        self._lanes = lanes
        self.table.setHorizontalHeaderLabels(["", "", *column_titles(lanes, self.answer_tokens)])
        self.table.verticalHeader().setMinimumSectionSize(20)
        self.length_box.setSuffix(f" {AMOUNTS[lanes[0].unit]}")
        rows = standings_rows(lanes, self.answer_tokens)
        self._scope.setText("for the whole task" if rows[0].standing.is_task else "for")
        self.length_box.setHidden(rows[0].standing.is_task)
        self.table.setRowCount(len(rows) + sum(bool(each.heading) for each in rows))
        self.table.verticalHeader().setDefaultSectionSize(25 if self.table.rowCount() <= 4 else 20)
        self.table.clearSpans()
        titles = timeline_names([lane.timeline for lane in lanes])
        room_px = self.table.columnWidth(_NAME) - 33 if self.isVisible() else 1000
        line = 0
        for each in rows:
            if each.heading:
                self._show_heading(line, each.heading)
                line += 1
            index = each.standing.lane_index
            title = fitted_title(titles[index], titles, self.table.font(), room_px)
            self._show_row(line, each, lanes[index], title)
            line += 1
        self._show_note(lanes, rows)

    def _refit_names(self) -> None:
        if self._lanes:
            self.show_lanes(self._lanes)

    def _show_heading(self, line: int, heading: str) -> None:
        for place in range(self.table.columnCount()):
            self._set(line, place, "", "", self._theme.muted).setIcon(QIcon())
        self._set(line, _RANK, heading, FIGURES["call_done_s"], self._theme.muted)
        self.table.setSpan(line, _RANK, 1, self.table.columnCount())

    def _show_row(self, line: int, shown: StandingsRow, lane: Snapshot, title: str) -> None:
        theme, index = self._theme, shown.standing.lane_index
        trouble = "\n\n".join(warning_sentences(lane.figures.shortfalls, lane.tally))
        plain = theme.warning if trouble else theme.text
        rank = str(shown.standing.rank or "")
        self._set(line, _RANK, rank, trouble, theme.warning if trouble else theme.muted)
        title = f"{SHORTFALL_MARK} {title}" if trouble else title
        name = self._set(line, _NAME, title, trouble or lane.timeline.label, plain)
        name.setIcon(self._badges[index])
        for place, cell in enumerate(shown.cells, _NAME + 1):
            colour = theme.lane(index) if cell.best else plain
            starred = place == _TIME and bool(cell.note)
            item = self._set(
                line, place, f"*{cell.text}" if starred else cell.text, cell.explanation, colour
            )
            item.setFont(font(13, cell.best, steady_digits=True))

    def _show_note(self, lanes: Sequence[Snapshot], rows: Sequence[StandingsRow]) -> None:
        notes: list[str] = []
        for each in rows:
            lane = lanes[each.standing.lane_index]
            letter = lane_letter(each.standing.lane_index)
            if lane.figures.shortfalls:
                notes.insert(0, f"{SHORTFALL_MARK} {letter}: {shortfall_text(lane)}.")
            if head_start := each.cells[-1].note:
                notes.append(f"*{letter}: {head_start}.")
        unranked = (r.standing for r in rows if not (r.compared or r.standing.is_task))
        if any(lanes[each.lane_index].tally.succeeded for each in unranked):
            notes.append("(Unranked: too short or buffered.)")
        note = " ".join(notes) or "One sample; speed is not quality."
        mark = simulated_mark(lane.timeline.simulated for lane in lanes)
        self.note.setText(f"{mark}. {note}" if mark else note)

    def _set(self, line: int, place: int, text: str, tip: str, colour: str) -> QTableWidgetItem:
        if (item := self.table.item(line, place)) is None:
            item = QTableWidgetItem()
            side = Qt.AlignmentFlag.AlignRight if place > _NAME else Qt.AlignmentFlag.AlignLeft
            item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
            self.table.setItem(line, place, item)
        item.setText(text)
        item.setToolTip(tooltip(tip))
        item.setForeground(QColor(colour))
        return item
