"""The prompt, its settings, and the button that starts and stops the race."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from tpsgui.measure.counting import estimate_tokens
from tpsgui.measure.timeline import Message, Prompt
from tpsgui.run.prompts import preset_prompts, request_summary
from tpsgui.run.vocabulary import Vocabulary
from tpsgui.text.phrases import counted
from tpsgui.ui.kit.editor import GrowingEditor
from tpsgui.ui.kit.inputs import OptionalNumber
from tpsgui.ui.kit.layouts import GAP_PX, STRETCH, Card, boxed, column, row, rule
from tpsgui.ui.kit.menus import add_action, menu_button, without_mnemonic
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, tooltip
from tpsgui.ui.race.request.pasting import PromptEditor
from tpsgui.ui.race.start_button import StartButton

_COUNTED_CHARACTERS = 5000
_ONE_LINE_PX = 1160


class PromptBar(QWidget):
    changed = Signal()
    file_wanted = Signal()
    editor_wanted = Signal()
    example_wanted = Signal()
    request_replaced = Signal()

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        self.size_note = ElidedLabel("muted")
        self._conversation_tokens: list[int] = []
        self._is_following_up = False
        self.editor = PromptEditor(
            "Prompt", "Write a prompt for every lane, or paste a curl command or an image"
        )
        self._request = Prompt("")
        """What the box and the settings beside it cannot show: turns, tools, images and more."""
        self.summary = ElidedLabel("strong")
        self.edit_button = button("Edit request…", self.editor_wanted.emit, "small")
        self.clear_button = button("Clear", self._clear_request, "quiet", "Keep only the text")
        self.endpoint_button = button("", role="small")
        self.endpoint_button.hide()
        self.paste_note, self.refusal = label(wrap=True), label(wrap=True)
        self.paste_note.hide()
        self.refusal.hide()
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
        self.read_button = button(
            "Side by side", role="quiet", tip="Read the answers at full height"
        )
        self.start_button = StartButton()

        self.options_button = button("Options", role="quiet")
        self.options_button.setCheckable(True)
        self.options_button.toggled.connect(self._place_options)
        self.editor.edited.connect(self._edited)
        self.system.edited.connect(self._edited)
        for source in (self.max_tokens, self.temperature, self.timeout_s):
            source.textChanged.connect(lambda *_: self._edited())
        self._lay_out()

    def _lay_out(self) -> None:
        options = row(gap=4)
        for title, field, meaning in (
            ("Token limit", self.max_tokens, "The most tokens in a reply, reasoning included."),
            ("Temperature", self.temperature, "Sent only if you set it. Some models refuse it."),
            ("Timeout, s", self.timeout_s, "A lane fails when no text has come for this long."),
        ):
            field.setProperty("role", "small")
            field.setFixedWidth(64)
            field.setToolTip(tooltip(meaning))
            options.addSpacing(10)
            options.addWidget(label(title, "muted"))
            options.addWidget(field)
        self._options, self._options_line = boxed(options), row(STRETCH)
        options.addSpacing(10)
        left = (self.presets_button, self.system_button, self.options_button, self._options)
        self.corner = row()
        """For a button that has no room in the top bar."""
        right = (self.read_button, self.follow_up_button, self.corner)
        self._actions = row(*left, self.size_note, STRETCH, *right, gap=4)
        buttons = (self.edit_button, self.endpoint_button, self.clear_button)
        self._request_row = boxed(row(self.summary, *buttons, STRETCH))
        self._request_row.hide()
        request = (self._request_row, self.paste_note, self.refusal)
        lines = column(
            self.editor, self._system_row, *request, self._actions, self._options_line, gap=3
        )
        card = Card()
        card.hold(lines, 12, 7)
        self.setLayout(row(card, self.start_button, gap=GAP_PX))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._place_options()

    def _place_options(self) -> None:
        """In a narrow window they fold away behind a button, onto a line of their own."""
        narrow = self.width() < _ONE_LINE_PX
        for layout in (self._actions, self._options_line):
            layout.removeWidget(self._options)
        if narrow:
            self._options_line.insertWidget(0, self._options)
        else:
            self._actions.insertWidget(self._actions.indexOf(self.size_note), self._options)
        self.options_button.setVisible(narrow)
        self._options.setVisible(not narrow or self.options_button.isChecked())

    def prompt(self) -> Prompt:
        return replace(
            self._request,
            text=self.editor.text(),
            system=self.system.text(),
            max_tokens=self.max_tokens.whole_number(),
            temperature=self.temperature.number(),
        )

    def set_prompt(self, prompt: Prompt) -> None:
        self._request = prompt
        self.editor.set_text(prompt.text)
        self.system.set_text(prompt.system)
        self.system_button.setChecked(bool(prompt.system) and prompt.is_plain)
        self.max_tokens.set_number(prompt.max_tokens)
        self.temperature.set_number(prompt.temperature)
        self._edited()
        self.request_replaced.emit()

    def show_request(self, host: str) -> None:
        """With an offer to add `host` as a lane, unless that is empty."""
        self.endpoint_button.setText(without_mnemonic(f"Add {host} as a lane"))
        self.endpoint_button.setVisible(bool(host))
        request = self._request
        parts = (
            "Agent" if request.max_steps else "Request",
            request_summary(request),
            f"at most {counted(request.max_steps, 'step')}" if request.max_steps else "",
        )
        self.summary.setText(" · ".join(filter(None, parts)))
        self._request_row.setVisible(bool(host) or not request.is_plain)

    def _clear_request(self) -> None:
        now = self.prompt()
        self.set_prompt(Prompt(now.text, now.system, now.max_tokens, now.temperature))

    def show_conversations(
        self, lanes: Sequence[tuple[Message, ...]], being_sent: bool = False
    ) -> None:
        """What a follow-up sends before the prompt, in each lane."""
        self._conversation_tokens = [self._tokens(Prompt("", earlier=turns)) for turns in lanes]
        self._is_following_up = being_sent
        self._show_size()

    def _tokens(self, prompt: Prompt) -> int:
        """Of a long prompt only the start is counted, so that typing stays quick."""
        text = prompt.all_text()
        start, count = text[:_COUNTED_CHARACTERS], self._vocabulary.count_tokens or estimate_tokens
        return round(count(start) * len(text) / len(start)) if text else 0

    def _show_size(self) -> None:
        tokens = self._tokens(prompt := self.prompt())
        text = f"≈ {counted(tokens, 'token')} in" if tokens else ""
        if tokens and any(before := self._conversation_tokens):
            own = self._tokens(replace(prompt, earlier=(), results=()))
            span = "–".join(f"{own + each:,}" for each in sorted({min(before), max(before)}))
            text = f"≈ {span} tokens in" if self._is_following_up else f"{text}, follow-up {span}"
        self.size_note.setText(text)
        meaning = "In standard tokens. Providers count their own, and add a few."
        self.size_note.setToolTip(tooltip(f"{text}. {meaning}"))

    def _fill_presets(self, menu: QMenu) -> None:
        for title, text in preset_prompts().items():
            add_action(menu, title, partial(self._replace_text, text))
        add_action(menu, "Agent with three tools", self.example_wanted.emit)
        menu.addSeparator()
        add_action(menu, "Turns, tools, images and schema…", self.editor_wanted.emit)
        add_action(menu, "From a file…", self.file_wanted.emit)

    def use_prompt(self, prompt: Prompt) -> None:
        """With its settings. Ctrl+Z brings the old text back."""
        self.set_prompt(replace(prompt, text=self.editor.text()))
        self.editor.replace_text(prompt.text)

    def _replace_text(self, text: str) -> None:
        if not self._request.is_plain:
            self.set_prompt(Prompt(self.editor.text()))
        self.editor.replace_text(text)

    def _toggle_system(self, shown: bool) -> None:
        self._system_row.setVisible(shown)
        (self.system if shown else self.editor).setFocus(Qt.FocusReason.OtherFocusReason)

    def _edited(self) -> None:
        # A folded system prompt is still sent, so the button shows that there is one.
        is_set = bool(self.system.text())
        self.system_button.setText("System prompt ✓" if is_set else "System prompt")
        fields = (self.max_tokens, self.temperature, self.timeout_s)
        self.options_button.setText("Options ✓" if any(f.text() for f in fields) else "Options")
        self._show_size()
        self.changed.emit()
