"""Fields of the request editor. Each reports its new value as the user types."""

import json
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from tpsgui.ui.kit.layouts import column
from tpsgui.ui.kit.widgets import label

OnEdit = Callable[[str], object]


def text_box(
    name: str, text: str, hint: str = "", on_edit: OnEdit | None = None, code: bool = False
) -> QPlainTextEdit:
    box = QPlainTextEdit(text, placeholderText=hint, tabChangesFocus=True)
    box.setAccessibleName(name)
    box.setProperty("role", "json" if code else "")
    box.setMinimumHeight(48)
    if on_edit:  # unlike toPlainText, the raw text keeps no-break spaces
        box.textChanged.connect(lambda: on_edit(box.document().toRawText().replace("\u2029", "\n")))
    return box


def json_box(name: str, text: str, hint: str, on_edit: OnEdit) -> QPlainTextEdit:
    """It shows the JSON indented. What is sent changes only if the user edits it."""
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    return text_box(name, text, hint, on_edit, code=True)


def line(name: str, text: str, on_edit: OnEdit, hint: str = "") -> QLineEdit:
    field = QLineEdit(text, placeholderText=hint)
    field.setAccessibleName(name)
    field.textChanged.connect(on_edit)
    return field


def switch(title: str, is_on: bool, on_toggle: Callable[[bool], object]) -> QCheckBox:
    box = QCheckBox(title)
    box.setChecked(is_on)
    box.toggled.connect(on_toggle)
    return box


def titled(field: QWidget) -> QVBoxLayout:
    title = label(field.accessibleName(), "muted")
    title.setFixedHeight(title.sizeHint().height())
    return column(title, field, gap=3)
