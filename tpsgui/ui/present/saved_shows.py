"""Saving and opening shows. A show is a saved line-up with prompts and settings."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QWidget

from tpsgui.measure.masked import masked_prompt
from tpsgui.run.prompts import without_images
from tpsgui.store.settings import LineUp, Show
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted, confirm
from tpsgui.ui.kit.layouts import form
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.kit.widgets import label
from tpsgui.ui.present.show import Presentation
from tpsgui.ui.race.screen import RaceScreen

_BETWEEN_PROMPTS = "\n---\n"


class ShowDialog(Dialog):
    def __init__(self, parent: QWidget, name: str, prompts: list[str]) -> None:
        super().__init__(parent, "Save as a show", "Save")
        self.setMinimumWidth(620)
        self.name = QLineEdit(name, maxLength=60)
        self.prompts = QPlainTextEdit(_BETWEEN_PROMPTS.join(prompts), tabChangesFocus=True)
        about = (
            "A show keeps the lanes on screen, these prompts and the Present menu's settings. "
            "Put a line of --- between prompts. On stage, → moves to the next one."
        )
        self.lay_out(label(about, wrap=True), form({"Name": self.name, "Prompts": self.prompts}))

    def texts(self) -> list[str]:
        parts = f"\n{self.prompts.toPlainText()}\n".split(_BETWEEN_PROMPTS)
        return [part.strip() for part in parts if part.strip()]

    def check(self) -> None:
        if not self.name.text().strip() or not self.texts():
            raise UserError("A show needs a name and at least one prompt.")


class SavedShows:
    def __init__(
        self,
        context: Context,
        race: RaceScreen,
        presentation: Presentation,
        present: Callable[[], None],
    ) -> None:
        self._context, self._race = context, race
        self._presentation, self._present = presentation, present
        self._name = ""

    def fill_menu(self, menu: QMenu) -> None:
        for name, line_up in sorted(self._context.settings.line_ups.items()):
            if line_up.show:
                start = partial(self._start_opening, name)
                add_action(menu, f"Open the show {name}", start, not self._race.busy)
        add_action(menu, "Save as a show…", lambda: self._context.spawn(self._save()))

    def _start_opening(self, name: str) -> None:
        self._context.spawn(self._open(name))

    async def _open(self, name: str) -> None:
        line_up = self._context.settings.line_ups[name]
        if (show := line_up.show) is None or not await self._race.line_ups.load(name):
            return
        self._context.change(countdown=show.countdown, blind=show.blind, booth_loop=show.booth_loop)
        self._race.board.standings.compare_by(show.unit, show.answer_tokens)
        self._use(name, show)
        self._presentation.set_prompt(show.prompts[0])
        self._present()

    def _use(self, name: str, show: Show) -> None:
        self._name = name
        self._presentation.prompts, self._presentation.prompt_index = show.prompts, 0

    async def _save(self) -> None:
        settings, prompt = self._context.settings, self._race.prompt_bar.prompt()
        if settings.private:
            raise UserError("A show saves its prompts. Turn off private mode to save one.")
        texts = [each.text for each in self._presentation.prompts or [prompt]]
        dialog = ShowDialog(self._race, self._name, texts)
        if not await accepted(dialog):
            return
        name, texts = dialog.name.text().strip(), dialog.texts()
        question = "A line-up or show of that name is saved already."
        taken = name in settings.line_ups and name != self._name
        if taken and not await confirm(self._race, f"Replace {name}?", question, "Replace"):
            return
        finder = SecretFinder(self._context.keys_in_prompt)
        show = Show(
            [masked_prompt(without_images(replace(prompt, text=text)), finder) for text in texts],
            settings.unit,
            settings.answer_tokens,
            settings.countdown,
            settings.blind,
            settings.booth_loop,
        )
        line_up = LineUp(self._race.session.lanes, settings.one_at_a_time, show)
        self._context.change(line_ups=settings.line_ups | {name: line_up})
        self._race.line_ups.show_name()
        self._race.prompt_bar.set_prompt(replace(prompt, text=texts[0]))
        self._use(name, show)
