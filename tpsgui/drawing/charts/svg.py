"""A chart as SVG, to stand inside a web page."""

from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.shapes import text_width
from tpsgui.drawing.theme import Theme
from tpsgui.text.phrases import printable
from tpsgui.wording.chart import Chart

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_DEFAULTS = {
    ("fill-opacity", "1"),
    ("stroke-opacity", "1"),
    ("stroke", "none"),
    ("stroke-dashoffset", "0"),
    ("font-weight", "400"),
    ("font-style", "normal"),
    ("fill-rule", "evenodd"),
    ("vector-effect", "none"),
    ("transform", "matrix(1,0,0,1,0,0)"),
}


def _flattened(shape: ElementTree.Element, group: ElementTree.Element) -> ElementTree.Element:
    """Qt repeats the painter's whole state for each shape, which would triple a report's size."""
    tag, given = shape.tag.removeprefix(_NAMESPACE), group.attrib | shape.attrib
    unused = ["{"] if tag == "text" else ["{", "font"]
    if given.get("stroke") == "none":
        unused.append("stroke")
    kept = {k: v for k, v in given.items() if (k, v) not in _DEFAULTS}
    result = ElementTree.Element(
        tag, {k: v for k, v in kept.items() if not k.startswith((*unused,))}
    )
    if tag == "text":
        result.text = shape.text or ""
        # A browser without our typeface must keep the text within the room that it was given.
        width_px = text_width(result.text, float(given["font-size"]), "font-weight" in kept)
        result.attrib |= {"textLength": f"{width_px:.1f}", "lengthAdjust": "spacingAndGlyphs"}
    return result


def chart_svg(chart: Chart, theme: Theme, size: tuple[float, float], text_px: int = 11) -> str:
    """It scales to the width that the page gives it. A `QGuiApplication` must exist."""
    area, output, generator = QRectF(0, 0, *size), QBuffer(), QSvgGenerator()
    generator.setOutputDevice(output)
    generator.setViewBox(area)
    with QPainter(generator) as painter:
        draw_chart(painter, area, chart, theme, text_px)
    drawn = ElementTree.fromstring(printable(bytes(output.data().data()).decode()))
    attributes = {"viewBox": f"0 0 {size[0]:g} {size[1]:g}", "aria-label": printable(chart.title)}
    svg = ElementTree.Element("svg", attributes, role="img")
    for group in drawn.iterfind(f"{_NAMESPACE}g/{_NAMESPACE}g"):
        svg.extend([_flattened(shape, group) for shape in group])
    return ElementTree.tostring(svg, "unicode")
