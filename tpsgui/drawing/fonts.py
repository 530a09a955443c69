"""The typeface."""

import functools

from PySide6.QtGui import QFont, QFontDatabase

from tpsgui.system.paths import resource

FAMILY = "Inter"
CODE_SHARE = 0.9
"""Of the size of the prose around it, at which code looks as large."""


@functools.cache
def load_fonts() -> None:
    """The typeface ships with tpsgui, so every machine draws a race alike."""
    for file in resource("fonts").iterdir():
        if file.name.endswith(".otf"):
            QFontDatabase.addApplicationFontFromData(file.read_bytes())


@functools.cache
def font(
    size_px: int, strong: bool = False, steady_digits: bool = False, italic: bool = False
) -> QFont:
    load_fonts()
    result = QFont(FAMILY)
    result.setPixelSize(max(1, size_px))
    result.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    result.setItalic(italic)
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    result.setFeature(QFont.Tag("calt"), 0)  # slow to shape, and it turns "->" into an arrow
    if steady_digits:  # so that a running figure does not jiggle
        result.setFeature(QFont.Tag("tnum"), 1)
    return result


@functools.cache
def code_font(size_px: int) -> QFont:
    result = QFont(["Menlo", "Consolas", "DejaVu Sans Mono", "monospace"])
    result.setStyleHint(QFont.StyleHint.Monospace)
    result.setPixelSize(max(1, size_px))
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return result
