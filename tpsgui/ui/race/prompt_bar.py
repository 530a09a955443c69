"""The prompt, its settings, and the button that starts and stops the race."""

from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QPushButton, QSizePolicy, QWidget

from tpsgui.drawing.shapes import CENTRE, draw_text
from tpsgui.measure.timeline import Prompt
from tpsgui.race.prompts import preset_prompts
from tpsgui.ui.kit.inputs import OptionalNumber
from tpsgui.ui.kit.widgets import (
    GAP_PX,
    STRETCH,
    Card,
    add_action,
    boxed,
    button,
    column,
    label,
    menu_button,
    native_keys,
    row,
    rule,
    tooltip,
)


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

    def _changed(self) -> None:
        self._unshown = ""
        self.setPlaceholderText(self._placeholder)
        self.edited.emit()

    def _fit(self) -> None:
        self.ensurePolished()
        lines = min(self._MOST_LINES, max(1, round(self.document().size().height())))
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + self._padding_px)


class StartButton(QPushButton):
    """The action in large type, with its keys beneath."""

    def __init__(self) -> None:
        super().__init__()
        self._keys = ""
        self.setProperty("role", "start")
        self.setFixedWidth(120)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    def show_action(self, action: str, keys: str) -> None:
        self._keys = keys
        self.setText(action)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        line = QRectF(0, self.height() / 2 + 4, self.width(), 16)
        with QPainter(self) as painter:
            painter.setOpacity(0.7)
            draw_text(
                painter, line, self._keys, 11, self.palette().buttonText().color().name(), CENTRE
            )


class PromptBar(QWidget):
    changed = Signal()
    file_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editor = GrowingEditor("Prompt", "Write a prompt for every lane")
        self.system = GrowingEditor("System prompt", "Standing instructions for every lane")
        self._system_row = boxed(column(rule(), row(label("System", "muted"), self.system), gap=3))
        self._system_row.hide()
        self.system_button = button("System prompt", role="quiet")
        self.system_button.setCheckable(True)
        self.system_button.toggled.connect(self._toggle_system)
        self.max_tokens = OptionalNumber("Token limit", "none")
        self.temperature = OptionalNumber("Temperature", "default", decimals=True)
        self.timeout_s = OptionalNumber("Longest wait for text, in seconds", "300", decimals=True)
        self.presets_button = menu_button("Prompts", self._fill_presets)
        self.follow_up_button = button(
            "Send as a follow-up",
            role="quiet",
            tip="Continue each lane's own conversation with this prompt.",
        )
        self.add_button = button("+ Add lane", role="quiet", tip=native_keys("Ctrl+N"))
        self.start_button = StartButton()

        self.options = row(self.presets_button, self.system_button, gap=4)
        for title, field, meaning in (
            ("Token limit", self.max_tokens, "The most tokens in a reply, reasoning included."),
            ("Temperature", self.temperature, "Sent only if you set it. Some models refuse it."),
            ("Timeout, s", self.timeout_s, "A lane fails when no text has come for this long."),
        ):
            field.setProperty("role", "small")
            field.setFixedWidth(64)
            field.setToolTip(tooltip(meaning))
            self.options.addSpacing(10)
            self.options.addWidget(label(title, "muted"))
            self.options.addWidget(field)
        self.editor.edited.connect(self._edited)
        self.system.edited.connect(self._edited)
        for source in (self.max_tokens, self.temperature, self.timeout_s):
            source.textChanged.connect(lambda *_: self._edited())

        self.actions_row = row(self.options, STRETCH, self.follow_up_button, self.add_button, gap=4)
        card = Card()
        card.hold(column(self.editor, self._system_row, self.actions_row, gap=3), 12, 7)
        self.setLayout(row(card, self.start_button, gap=GAP_PX))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def prompt(self) -> Prompt:
        return Prompt(
            self.editor.text(),
            self.system.text(),
            self.max_tokens.whole_number(),
            self.temperature.number(),
        )

    def set_prompt(self, prompt: Prompt) -> None:
        self.editor.set_text(prompt.text)
        self.system.set_text(prompt.system)
        self.system_button.setChecked(bool(prompt.system))
        self.max_tokens.set_number(prompt.max_tokens)
        self.temperature.set_number(prompt.temperature)

    def _fill_presets(self, menu: QMenu) -> None:
        for title, text in preset_prompts().items():
            add_action(menu, title, partial(self._replace_text, text))
        menu.addSeparator()
        add_action(menu, "From a file…", self.file_wanted.emit)

    def _replace_text(self, text: str) -> None:
        """As if typed, so that Ctrl+Z brings the old prompt back."""
        self.editor.selectAll()
        self.editor.insertPlainText(text)
        self.editor.setFocus()

    def _toggle_system(self, shown: bool) -> None:
        self._system_row.setVisible(shown)
        (self.system if shown else self.editor).setFocus(Qt.FocusReason.OtherFocusReason)

    def _edited(self) -> None:
        # A folded system prompt is still sent, so the button shows that there is one.
        is_set = bool(self.system.text())
        self.system_button.setText("System prompt ✓" if is_set else "System prompt")
        self.changed.emit()
