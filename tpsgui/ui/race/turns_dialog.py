"""A conversation's wait, cached tokens and cost, turn by turn."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tpsgui.drawing.theme import Theme
from tpsgui.measure.timeline import Timeline
from tpsgui.measure.turns import turns_of
from tpsgui.model.names import timeline_names
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.kit.charts import ChartPanel
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import Card, boxed, column, row, size_on_screen
from tpsgui.ui.kit.tables import TextTable
from tpsgui.ui.kit.widgets import label
from tpsgui.wording.turns import TURN_HEADINGS, TURNS_NOTE, turn_charts, turn_rows

_WIDTHS_PX = (0, 50, 75, 85, 110, 90, 85, 115)


class TurnsDialog(Dialog):
    def __init__(self, parent: QWidget, timelines: Sequence[Timeline], theme: Theme) -> None:
        super().__init__(parent, "The conversation, turn by turn", "Close", reject="")
        turns, names = [turns_of(each) for each in timelines], timeline_names(timelines)
        charts = row(gap=12)
        for chart in turn_charts(turns, names):
            panel = ChartPanel(theme, 11)
            panel.show_chart(chart, theme)
            charts.addWidget(Card(column(panel)), 1)
        top = boxed(charts)
        top.setFixedHeight(220)
        self.table = TextTable("Turns", TURN_HEADINGS, turn_rows(turns, names), _WIDTHS_PX)
        mark = simulated_mark(each.simulated for each in timelines)
        note = label(f"{mark}. {TURNS_NOTE}" if mark else TURNS_NOTE, "muted", wrap=True)
        self.lay_out(top, Card(column(self.table)), note)
        self.table.setFocus()
        self.resize(size_on_screen(self, QSize(1040, 660)))
