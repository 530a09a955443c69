"""One description of a chart, on screen and in files."""

import math
import random
from itertools import combinations
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.charts.svg import chart_svg
from tpsgui.drawing.theme import DARK
from tpsgui.ui.kit.charts import ChartView
from tpsgui.wording.chart import (
    Axis,
    Band,
    BarPart,
    BarRow,
    Callout,
    Chart,
    Columns,
    IntervalRow,
    LegendEntry,
    Limit,
    Series,
)

BILLS = Chart(
    "volume",
    "A <year>",
    Axis(),
    Axis(unit="$"),
    [Series(0, [(0, 0), (1e7, 8e5)], "Acme"), Series(1, [(0, 1e5), (1e7, 2e5)], "<b>", "steps")],
    limits=[Limit(5e6, "x", "Your volume")],
)


def drawn(chart, width=520, height=260):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        return draw_chart(painter, QRectF(0, 0, width, height), chart, DARK)


@pytest.mark.parametrize(
    ("axis", "value", "text"),
    [
        (Axis(unit="$"), 600_000, "$600k"),
        (Axis(unit="$"), 0.5, "$0.50"),
        (Axis(), 2e6, "2 million"),
        (Axis(form="hour"), 8, "08:00"),
        (Axis(form="signed"), 20, "+20"),
        (Axis(form="signed"), -40, "−40"),
        (Axis(unit="s"), 0.05, "50 ms"),
        (Axis(unit="%"), 75, "75%"),
    ],
)
def test_ticks_carry_their_units(axis, value, text):
    assert axis.tick_text(value) == text


def random_chart(chance):
    def name():
        return "x" * chance.randint(1, 40)

    def value():
        return chance.choice([0, 1, 1, chance.random()]) * size

    size, lanes = 10 ** chance.randint(-4, 8), range(chance.randint(1, 16))
    x = Axis(
        chance.choice(["", "Across"]), chance.choice(["s", "$", "tokens"]), chance.random() < 0.2
    )
    shared = {
        "limits": [Limit(value(), "x", name()), Limit(value(), "x", name())],
        "bands": [Band(-math.inf, value())],
        "legend": [LegendEntry(name()) for _ in range(chance.randint(0, 3))],
    }
    if chance.random() < 0.3:
        parts = [BarPart(value(), caption=name()) for _ in range(3)]
        rows = [BarRow(n, name(), parts, name(), name()) for n in lanes]
        return Chart(x=x, rows=[*rows, IntervalRow(0, name(), 0, -value(), value())], **shared)
    styles = ["line", "steps", "dots", "line_and_dots", "dashes"]
    series = [
        Series(n, sorted((value(), value()) for _ in range(3)), name(), chance.choice(styles))
        for n in lanes
    ]
    return Chart(
        x=x,
        y=Axis("Up", log=chance.random() < 0.2),
        series=series,
        callouts=[Callout((value(), value()), name())],
        names_above=chance.random() < 0.5,
        **shared,
    )


def test_labels_never_overlap_or_leave_the_chart(qapp):
    chance, labels = random.Random(1), 0
    for _ in range(80):
        width, height = chance.randint(60, 900), chance.randint(40, 400)
        frame = drawn(random_chart(chance), width, height)
        boxes = [box for box, _ in frame.labels] if frame else []
        labels += len(boxes)
        for box in boxes:
            assert min(box.left, box.top, width - box.right, height - box.bottom) > -1
        for a, b in combinations(boxes, 2):
            assert min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) < 0.1
    assert labels > 1000


def test_lines_that_end_together_are_all_named_in_their_order(qapp):
    series = [Series(n, [(0, 0), (1, 100 + n)], f"lane{n}") for n in range(10)]
    names = sorted((box.top, text) for box, text in drawn(Chart(series=series)).labels)
    assert [text for _, text in names if "lane" in text] == [f"lane{9 - n}" for n in range(10)]


def test_an_svg_holds_the_charts_words_as_text(qapp):
    svg = ElementTree.fromstring(chart_svg(BILLS, DARK, (520, 260)))
    assert svg.get("aria-label") == "A <year>"
    assert {"Acme", "<b>", "Your volume", "$600k", "10 million"} <= {t.text for t in svg}


@pytest.fixture
def shown(qtbot):
    def show(chart):
        view = ChartView(DARK)
        qtbot.addWidget(view)
        view.resize(520, 260)
        view.show_chart(chart, DARK)
        view.show()
        view.grab()
        return view

    return show


def point(view, x, y):
    return QPointF(view.frame.x.place(x), view.frame.y.place(y)).toPoint()


def test_the_pointer_reads_dots_and_columns(shown):
    dots = Series(1, [(8.5, 4.25)], style="dots", hover_name="Sample")
    columns = Columns(0, [8, 9, 10], [3, 5], hover_name="Log")
    view = shown(Chart(x=Axis(form="hour"), y=Axis(unit="%"), series=[dots], columns=[columns]))
    QTest.mouseMove(view.viewport(), point(view, 8.5, 4.25) + QPoint(2, 2))
    assert view.reading.toPlainText() == "Sample\n4.25%\n08:30"
    QTest.mouseMove(view.viewport(), point(view, 9.5, 1))
    assert view.reading.toPlainText() == "Log\n5%, 09:00 to 10:00"


def test_a_drag_zooms_in_and_holds_still_while_the_chart_grows(shown):
    view = shown(BILLS)
    start, end, left = point(view, 2e6, 6e5), point(view, 6e6, 2e5), Qt.MouseButton.LeftButton
    QTest.mouseMove(view.viewport(), start)
    QTest.mousePress(view.viewport(), left, pos=start)
    for place in ((start + end) / 2, end):
        QTest.qWait(15)  # pyqtgraph skips moves that come sooner
        QTest.mouseMove(view.viewport(), place)
    QTest.mouseRelease(view.viewport(), left, pos=end)
    view.show_chart(Chart("volume", BILLS.title, series=[Series(0, [(0, 0), (9e7, 9e6)])]), DARK)
    view.grab()
    assert view.frame.x.extent == pytest.approx((2e6, 6e6), rel=0.02)
    assert view.frame.y.extent == pytest.approx((2e5, 6e5), rel=0.02)
    QTest.keyClick(view, Qt.Key.Key_0)
    view.grab()
    assert view.frame.x.extent[0] == 0 < 9e7 <= view.frame.x.extent[1]


def test_a_click_names_the_row_and_its_part(shown, qtbot):
    view = shown(Chart(rows=[BarRow(n, "lane", [BarPart(1), BarPart(2)]) for n in range(2)]))
    box = view.frame.regions[-1].box
    with qtbot.waitSignal(view.row_chosen) as chosen:
        where = QPoint(round(box.left) + 9, round(box.top) + 4)
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=where)
    assert chosen.args == [1, 1]


def test_ticks_on_one_axis_are_all_in_thousands_or_none():
    assert [Axis().tick_text(50_000, last) for last in (80_000, 150_000)] == ["50,000", "50k"]
