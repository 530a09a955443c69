"""A question, with two answers to it side by side."""

from PySide6.QtWidgets import QAbstractSlider, QWidget

from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.reply_blocks import message_blocks
from tpsgui.drawing.theme import Theme
from tpsgui.judging.texts import PairText
from tpsgui.prompts.prompt import Prompt
from tpsgui.text.phrases import counted, listed
from tpsgui.ui.kit.layouts import STRETCH, Card, column, row
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import ElidedLabel, button
from tpsgui.ui.race.board.reply_view import ReplyView

_TEXT_PX = 16
_LINE_PX, _CHARACTERS_IN_A_LINE, _MOST_LINES = 24, 140, 5
_NO_LIMIT_PX = 16_777_215


def _text_view(theme: Theme, name: str) -> ReplyView:
    view = ReplyView(theme, theme.text)
    view.set_text_size(_TEXT_PX)
    view.setAccessibleName(name)
    view.setPlaceholderText("No answer.")
    return view


def _card(*parts: QWidget) -> Card:
    card = Card()
    card.hold(column(*parts, gap=4), 18, 12)
    return card


def _context_title(prompt: Prompt) -> str:
    parts = (
        "system prompt" if prompt.system else "",
        counted(len(prompt.tools), "tool") if prompt.tools else "",
        counted(len(prompt.earlier), "earlier turn") if prompt.earlier else "",
    )
    return listed(filter(None, parts)).capitalize() if any(parts) else ""


def _context_blocks(prompt: Prompt) -> list[TextBlock]:
    def titled(title: str, blocks: list[TextBlock]) -> list[TextBlock]:
        return [TextBlock("aside", title, spaced=True), *blocks]

    blocks = titled("System prompt", message_blocks(prompt.system)) if prompt.system else []
    for tool in prompt.tools:
        blocks += titled(f"Tool: {tool.name}", message_blocks(tool.description))
    for message in prompt.messages:
        blocks += titled(message.role.capitalize(), message_blocks(message))
    return blocks


class PairView(QWidget):
    """Page Up and Page Down scroll both answers."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._prompt = Prompt("")
        self.fold = button("", self._show_question, "fold")
        self.fold.setCheckable(True)
        self.question = _text_view(theme, "Question")
        self.titles = [ElidedLabel("muted"), ElidedLabel("muted")]
        self.answers = [_text_view(theme, f"{side} answer") for side in ("Left", "Right")]
        asked = Card()
        asked.hold(column(row(self.fold, STRETCH), self.question, gap=2), 18, 12)
        sides = row(gap=12)
        for title, answer in zip(self.titles, self.answers, strict=True):
            sides.addWidget(_card(title, answer), 1)
        self._layout = column(asked, sides, gap=12)
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)
        add_shortcut(self, ["PgDown"], lambda: self._page(down=True))
        add_shortcut(self, ["PgUp"], lambda: self._page(down=False))

    def show_pair(self, pair: PairText, answer_first: bool, titles: tuple[str, str]) -> None:
        self._prompt = pair.prompt
        self._show_question()
        sides = zip(self.titles, self.answers, titles, pair.in_order(answer_first), strict=True)
        for heading, view, title, answer in sides:
            heading.setText(title)
            view.show_blocks(message_blocks(answer))

    def _show_question(self) -> None:
        prompt, title = self._prompt, _context_title(self._prompt)
        is_open = bool(title) and self.fold.isChecked()
        self.fold.setVisible(bool(title))
        self.fold.setText(f"{'▾' if is_open else '▸'} {title}")
        blocks = _context_blocks(prompt) if is_open else message_blocks(prompt.messages[-1])
        lines = sum(1 + len(block.source) // _CHARACTERS_IN_A_LINE for block in blocks)
        height_px = _LINE_PX * min(lines, _MOST_LINES) + 8
        self.question.setMinimumHeight(height_px)
        self.question.setMaximumHeight(_NO_LIMIT_PX if is_open else height_px)
        self._layout.setStretch(0, 1 if is_open else 0)
        self.question.show_blocks(blocks, from_the_end=is_open)

    def _page(self, down: bool) -> None:
        actions = QAbstractSlider.SliderAction
        for view in self.answers:
            bar = view.verticalScrollBar()
            bar.triggerAction(actions.SliderPageStepAdd if down else actions.SliderPageStepSub)
