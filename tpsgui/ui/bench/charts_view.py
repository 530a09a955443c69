"""A benchmark's charts, two to a row."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QScrollArea

from tpsgui.drawing.theme import Theme
from tpsgui.ui.kit.charts import ChartPanel
from tpsgui.ui.kit.layouts import STRETCH, boxed, column
from tpsgui.wording.chart import Chart


class ChartsView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Charts")
        self.views: list[ChartPanel] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(20)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        self.setWidget(boxed(column(self._grid, STRETCH)))

    def show_charts(self, charts: Sequence[Chart], theme: Theme) -> None:
        for index in range(len(self.views), len(charts)):
            self.views.append(ChartPanel(theme, 11))
            self.views[index].view.setMinimumHeight(240)
            self._grid.addWidget(self.views[index], *divmod(index, 2))
        for index, view in enumerate(self.views):
            view.setVisible(index < len(charts))
            if index < len(charts):
                view.show_chart(charts[index], theme)
