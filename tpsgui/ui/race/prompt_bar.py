"""The prompt, its settings, and the button that starts and stops the race."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSizePolicy, QWidget

from tpsgui.drawing.shapes import CENTRE, draw_text
from tpsgui.measure.timeline import Prompt
from tpsgui.ui.inputs import OptionalNumber
from tpsgui.ui.widgets import GAP_PX, STRETCH, Card, button, column, label, row, tooltip


class GrowingEditor(QPlainTextEdit):
    """As tall as its text, up to a few lines."""

    _MOST_LINES = 4

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        """Unlike `toPlainText`, this keeps no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def _fit(self) -> None:
        self.ensurePolished()
        lines = min(self._MOST_LINES, max(1, round(self.document().size().height())))
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 6)


class StartButton(QPushButton):
    """The action in large type, with its keys beneath."""

    def __init__(self) -> None:
        super().__init__()
        self._keys = ""
        self.setProperty("role", "start")
        self.setFixedWidth(120)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    def show_running(self, running: bool) -> None:
        action, self._keys = ("Stop", "Esc") if running else ("Race", "Ctrl+Enter")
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

    def __init__(self) -> None:
        super().__init__()
        self.editor = GrowingEditor("Prompt", "Write a prompt for every lane")
        self.system = GrowingEditor("System prompt", "System prompt: standing instructions")
        self.system.hide()
        self.system_button = button("System prompt", role="quiet")
        self.system_button.setCheckable(True)
        self.system_button.toggled.connect(self._toggle_system)
        self.max_tokens = OptionalNumber("Token limit", "none")
        self.temperature = OptionalNumber("Temperature", "default", decimals=True)
        self.timeout_s = OptionalNumber("Longest wait for text, in seconds", "300", decimals=True)
        self.add_button = button("+ Add lane", role="quiet", tip="Ctrl+N")
        self.start_button = StartButton()

        self.options = row(self.system_button, gap=4)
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
        for source in (self.editor, self.system, self.max_tokens, self.temperature, self.timeout_s):
            source.textChanged.connect(lambda *_: self._edited())

        self.actions_row = row(self.options, STRETCH, self.add_button, gap=4)
        card = Card()
        card.hold(column(self.editor, self.system, self.actions_row, gap=3), 12, 7)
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
        self.editor.setPlainText(prompt.text)
        self.system.setPlainText(prompt.system)
        self.system_button.setChecked(bool(prompt.system))
        self.max_tokens.set_number(prompt.max_tokens)
        self.temperature.set_number(prompt.temperature)

    def _toggle_system(self, shown: bool) -> None:
        self.system.setVisible(shown)
        (self.system if shown else self.editor).setFocus(Qt.FocusReason.OtherFocusReason)

    def _edited(self) -> None:
        # A folded system prompt is still sent, so the button shows that there is one.
        is_set = not self.system.document().isEmpty()
        self.system_button.setText("System prompt ✓" if is_set else "System prompt")
        self.changed.emit()
