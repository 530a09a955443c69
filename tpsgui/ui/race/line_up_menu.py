"""The Line-up menu: named line-ups, checking them, and racing one lane at a time."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.ui.context import Context
from tpsgui.ui.dialogs import ask_text, confirm
from tpsgui.ui.race.session import Session, demo_lanes
from tpsgui.ui.widgets import add_action, menu_button, without_mnemonic

_DEMO = "Demo"


class LineUpMenu:
    def __init__(
        self, parent: QWidget, context: Context, session: Session, check: Callable[[], object]
    ) -> None:
        self._parent, self._context, self._session, self._check = parent, context, session, check
        self.button = menu_button("", self._fill)
        self.show_name()

    def show_name(self) -> None:
        mode = ", one at a time" if self._context.settings.one_at_a_time else ""
        self.button.setText(without_mnemonic(f"Line-up: {(self._name() or 'unsaved')[:30]}{mode}"))

    def _name(self) -> str | None:
        named = {_DEMO: demo_lanes()} | self._context.settings.line_ups
        matches = [name for name, lanes in named.items() if lanes == self._session.lanes]
        return matches[-1] if matches else None

    def _fill(self, menu: QMenu) -> None:
        context, settings, current = self._context, self._context.settings, self._name()
        for name in dict.fromkeys([_DEMO, *sorted(settings.line_ups, key=str.lower)]):
            add_action(menu, name, partial(self._run_load, name), checked=name == current)
        menu.addSeparator()
        add_action(menu, "Save as…", lambda: context.spawn(self._save()))
        if current in settings.line_ups:
            add_action(menu, f"Delete {current}", partial(self._delete, current))
        menu.addSeparator()
        add_action(menu, "Check line-up", self._check, not self._session.running)
        add_action(menu, "One lane at a time", self._switch_mode, checked=settings.one_at_a_time)

    def _run_load(self, name: str) -> None:
        self._context.spawn(self._load(name))

    async def _load(self, name: str) -> None:
        question = "The lanes on screen are not saved as a line-up."
        if self._name() or await confirm(self._parent, f"Switch to {name}?", question, "Switch"):
            self._session.set_lanes(self._context.settings.line_ups.get(name) or demo_lanes())

    async def _save(self) -> None:
        if not (name := await ask_text(self._parent, "Save the line-up", "Name of the line-up")):
            return
        saved = self._context.settings.line_ups
        question = "A line-up of that name is saved already."
        if name not in saved or await confirm(
            self._parent, f"Replace {name}?", question, "Replace"
        ):
            self._context.change(line_ups=saved | {name: self._session.lanes})
            self.show_name()

    def _delete(self, name: str) -> None:
        saved = self._context.settings.line_ups
        self._context.change(line_ups={other: saved[other] for other in saved if other != name})
        self.show_name()

    def _switch_mode(self) -> None:
        self._context.change(one_at_a_time=not self._context.settings.one_at_a_time)
        self.show_name()
