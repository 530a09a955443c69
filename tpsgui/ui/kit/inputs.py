"""Fields for numbers. Most may be left unset, so that only what the user chose is sent."""

import re

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from tpsgui.system.errors import UserError
from tpsgui.ui.kit.layouts import STRETCH, boxed, row
from tpsgui.ui.kit.widgets import label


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


class NumberList(QLineEdit):
    """One whole number, or several with commas or spaces between."""

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(placeholderText=hint)
        self.setAccessibleName(name)
        self.setValidator(QRegularExpressionValidator(QRegularExpression(r"[0-9,; ]*"), self))

    def value(self) -> int | list[int] | None:
        if re.search(r"\d,\d{3}\b", self.text()):
            raise UserError(
                f"{self.accessibleName()}: “{self.text()}” could be one number or several. Write "
                "numbers without thousands separators, and put a space after each comma."
            )
        numbers = [int(number) for number in re.findall(r"\d+", self.text())]
        return numbers[0] if len(numbers) == 1 else numbers or None

    def set_value(self, value: int | list[int] | None) -> None:
        self.setText(", ".join(map(str, [value] if isinstance(value, int) else value or [])))


def with_unit(field: QLineEdit, unit: str) -> QWidget:
    field.setFixedWidth(96)
    return boxed(row(field, label(unit, "muted"), STRETCH))
