"""One lane's findings: where the time went, and a card for each cause."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from tpsgui.drawing.theme import Theme
from tpsgui.ui.kit.charts import ChartPanel, ChartView
from tpsgui.ui.kit.layouts import GAP_PX, STRETCH, Card, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, label, tooltip
from tpsgui.wording.chart import Chart
from tpsgui.wording.diagnosis.causes import COLOURS
from tpsgui.wording.diagnosis.page import CauseCard, LanePage

_NARROWEST_CARD_PX, _MOST_COLUMNS = 340, 3
_LOWEST_CHART_PX, _ROW_PX = 110, 62


class ChartCard(Card):
    def __init__(self, chart: Chart, theme: Theme, *beneath: QWidget) -> None:
        super().__init__()
        self.panel = ChartPanel(theme, 13)
        self.panel.title.setProperty("role", "subheading")
        self.panel.show_chart(chart, theme)
        self.hold(column(self.panel, *beneath, gap=4), 18, 14)


class CauseView(Card):
    def __init__(self, number: int, card: CauseCard, theme: Theme, is_wide: bool) -> None:
        """A wide card has its words beside its chart."""
        super().__init__()
        words, rank, self.title = card.words, label(str(number), "subheading"), ElidedLabel()
        colour = COLOURS[card.cause]
        ink = theme.lane(colour) if isinstance(colour, int) else getattr(theme, colour)
        rank.setStyleSheet(f"color: {ink}")
        self.title.setProperty("role", "subheading")
        self.title.setText(words.title)
        heading = row(rank, self.title)
        heading.setStretch(1, 1)
        if not card.is_measured:
            heading.addWidget(mark := label("Suspected", "warning"))
            mark.setToolTip(tooltip("Something else could look the same from here."))
        chart = ChartView(theme, 12)
        chart.setAccessibleName(f"{words.title}. {words.chart.note}")
        chart.setMinimumHeight(_LOWEST_CHART_PX)
        chart.show_chart(words.chart, theme)
        picture = column(heading, label(words.chart.note, "muted"), chart, gap=3)
        picture.setStretch(2, 1)
        said = {"Measured": words.evidence, "Suspected": words.suspicion, "Remedy": words.remedy}
        text = QGridLayout()
        text.setHorizontalSpacing(10)
        text.setVerticalSpacing(14 if is_wide else 4)
        text.setColumnStretch(1, 1)
        for line, (title, sentence) in enumerate(each for each in said.items() if each[1]):
            text.addWidget(_at_top(label(title, "muted")), line, 0)
            text.addWidget(
                _at_top(label(_unbroken(sentence), "large" if is_wide else "", wrap=True)), line, 1
            )
        layout = (
            row(picture, column(STRETCH, text, STRETCH), gap=36)
            if is_wide
            else column(picture, text)
        )
        layout.setStretch(0, 3)
        layout.setStretch(1, 2 if is_wide else 0)
        self.hold(layout, 18, 14)


def _unbroken(text: str) -> str:
    return re.sub(r"(?<=\d) (?=m?s\b)", "\N{NO-BREAK SPACE}", text)


def cleared_html(page: LanePage, theme: Theme) -> str:
    """Under the cards. Without any, what was ruled out takes their place."""
    tick = f'<span style="color: {theme.good}">✓</span>&nbsp;'
    ruled_out = [tick + html.escape(e.brief).replace(" ", "&nbsp;") for e in page.ruled_out]
    lines = ["&nbsp;&nbsp; ".join(["Ruled out:", *ruled_out])] if page.cards and ruled_out else []
    if unchecked := "; ".join(each.brief for each in page.unchecked):
        lines.append(f"Could not be checked: {html.escape(unchecked)}")
    return "<br>".join(lines)


def _failure_card(title: str, message: str) -> Card:
    card = Card()
    card.hold(column(label(title, "danger"), label(message, "large", wrap=True)), 18, 14)
    return card


def _at_top(text: QLabel) -> QLabel:
    text.setAlignment(Qt.AlignmentFlag.AlignTop)
    return text


class PageView(QWidget):
    def __init__(self, page: LanePage, sharing: str, is_shared: bool, theme: Theme) -> None:
        super().__init__()
        self.headline = label(page.headline, "headline", wrap=True)
        subline = label(page.subline, "lead", wrap=True)
        layout = column(column(self.headline, subline, gap=2), gap=GAP_PX)
        if page.failure:
            layout.addWidget(_failure_card(*page.failure))
        elif sharing:
            layout.addWidget(label(sharing, "warning" if is_shared else "", wrap=True))
        for note in page.notes:
            layout.addWidget(label(note, "warning", wrap=True))
        if chart := page.time_chart:
            change = [label(page.change, "strong", wrap=True)] if page.change else []
            layout.addWidget(card := ChartCard(chart, theme, *change))
            card.panel.view.setFixedHeight(_ROW_PX + (len(chart.rows) - 1) * _ROW_PX // 2)
        is_wide = len(page.cards) == 1
        self.cards = [CauseView(n, each, theme, is_wide) for n, each in enumerate(page.cards, 1)]
        self._tiles: list[QWidget] = [*self.cards] or [
            Card(
                column(
                    label(f"✓ {e.name}", "good"),
                    label(_unbroken(e.fact), "large", wrap=True),
                    STRETCH,
                )
            )
            for e in page.ruled_out
        ]
        self._grid, self._columns = QGridLayout(), 0
        self._grid.setSpacing(GAP_PX)
        layout.addLayout(self._grid, 1 if self.cards else 0)
        if page.requests_chart:
            layout.addWidget(card := ChartCard(page.requests_chart, theme), 1)
            card.panel.view.setMinimumHeight(_LOWEST_CHART_PX)
        layout.addStretch(0 if page.time_chart else 1)
        self.setLayout(layout)
        self._arrange(_MOST_COLUMNS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(max(1, self.width() // _NARROWEST_CARD_PX))

    def _arrange(self, room: int) -> None:
        count = len(self._tiles)
        columns = min(count, room if self.cards else room + 1)
        columns = -(-count // -(-count // columns)) if count else 0  # rows of even length
        if columns != self._columns:
            self._columns = columns
            for number, tile in enumerate(self._tiles):
                self._grid.addWidget(tile, *divmod(number, columns))
            for number in range(count):
                self._grid.setColumnStretch(number, int(number < columns))
