"""Fields for numbers that may be left unset, so that only what the user chose is sent."""

import re

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QSpinBox


class OptionalNumber(QLineEdit):
    """Takes a point or a comma for decimals, whatever the locale."""

    def __init__(self, name: str, unset: str, decimals: bool = False) -> None:
        super().__init__(placeholderText=unset)
        self.setAccessibleName(name)
        pattern = r"[0-9]{0,5}([.,][0-9]{0,6})?" if decimals else r"[1-9][0-9]{0,8}"
        self.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), self))

    def number(self) -> float | None:
        return float(self.text().replace(",", ".")) if re.search(r"\d", self.text()) else None

    def whole_number(self) -> int | None:
        return int(self.text()) if self.text() else None

    def set_number(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:.6f}".rstrip("0").removesuffix("."))


def spin_box(value: int, least: int, most: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, suffix=suffix)
    box.setValue(value)
    return box
