"""The editor for prompts."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit


class GrowingEditor(QPlainTextEdit):
    """As tall as its text, up to a few lines."""

    edited = Signal()

    _MOST_LINES = 4
    _LONGEST_SHOWN = 100_000

    def __init__(self, name: str, placeholder: str, bare: bool = True) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self._placeholder, self._unshown = placeholder, ""
        self.textChanged.connect(self._changed)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("role", "bare" if bare else "")
        self._padding_px = 6 if bare else 17
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        """Unlike `toPlainText`, this keeps no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n") or self._unshown

    def set_text(self, text: str) -> None:
        """A text too long to lay out quickly is held out of sight."""
        too_long = len(text) > self._LONGEST_SHOWN
        self.setPlainText("" if too_long else text)
        if too_long:
            self._unshown = text
            start = " ".join(text[:60].split())
            self.setPlaceholderText(f"{len(text):,} characters: “{start}…”. Type to replace them.")
            self.edited.emit()

    def replace_text(self, text: str) -> None:
        """As if typed, so that Ctrl+Z brings the old text back."""
        if len(text) > self._LONGEST_SHOWN:
            self.set_text(text)
        else:
            self.selectAll()
            self.insertPlainText(text)
        self.setFocus()

    def _changed(self) -> None:
        self._unshown = ""
        self.setPlaceholderText(self._placeholder)
        # Unlike Qt's rich editor, the plain one aligns no paragraph by its own direction.
        leftwards = self.document().firstBlock().textDirection() is Qt.LayoutDirection.RightToLeft
        option = self.document().defaultTextOption()
        side = Qt.AlignmentFlag.AlignRight if leftwards else Qt.AlignmentFlag.AlignLeft
        if option.alignment() != (alignment := side | Qt.AlignmentFlag.AlignAbsolute):
            option.setAlignment(alignment)
            self.document().setDefaultTextOption(option)
        self._fit()
        self.edited.emit()

    def _fit(self) -> None:
        self.ensurePolished()
        lines = min(self._MOST_LINES, max(1, round(self.document().size().height())))
        line_px = float(self.fontMetrics().lineSpacing())
        if (first := self.document().firstBlock().layout()).lineCount():
            line_px = max(line_px, first.lineAt(0).height())  # CJK and emoji come in taller fonts
        self.setFixedHeight(lines * (math.ceil(line_px) + 1) + self._padding_px)
