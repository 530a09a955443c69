"""The Line-up menu: named line-ups, checking them, and racing one lane at a time."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.store.settings import LineUp
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import ask_text, confirm
from tpsgui.ui.kit.menus import add_action, menu_button, without_mnemonic
from tpsgui.ui.race.lane_actions import LaneActions
from tpsgui.ui.race.session import Session, demo_lanes

_DEMO = "Demo"


class LineUpMenu:
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        actions: LaneActions,
        session: Session,
        check: Callable[[], object],
    ) -> None:
        self._parent, self._context, self._session, self._check = parent, context, session, check
        self._actions = actions
        self._last_name = ""
        self.button = menu_button("", self._fill)
        self.show_name()

    def show_name(self) -> None:
        mode = ", one at a time" if self._context.settings.one_at_a_time else ""
        self.button.setText(without_mnemonic(f"Line-up: {(self._name() or 'unsaved')[:30]}{mode}"))

    def _demo_name(self) -> str:
        """It gives way to a saved line-up, which shows and commands know by its name."""
        name = _DEMO
        while name in self._context.settings.line_ups:
            name += " (built in)"
        return name

    def _named(self) -> dict[str, LineUp]:
        return {self._demo_name(): LineUp(demo_lanes())} | self._context.settings.line_ups

    def _current(self) -> LineUp:
        return LineUp(self._session.lanes, self._context.settings.one_at_a_time)

    def _name(self) -> str | None:
        current, named = self._current(), self._named().items()
        matches = [name for name, each in named if replace(each, show=None) == current]
        if matches:
            self._last_name = matches[-1] if matches[-1] != self._demo_name() else ""
        return matches[-1] if matches else None

    def _fill(self, menu: QMenu) -> None:
        context, settings, current = self._context, self._context.settings, self._name()
        for name in (self._demo_name(), *sorted(settings.line_ups, key=str.lower)):
            add_action(menu, name, partial(self._run_load, name), checked=name == current)
        menu.addSeparator()
        add_action(menu, "New line-up…", lambda: context.spawn(self._new()))
        add_action(menu, "Save as…", lambda: context.spawn(self._save()))
        if current in settings.line_ups:
            add_action(menu, f"Delete {current}", partial(self._delete, current))
        menu.addSeparator()
        add_action(menu, "Check line-up", self._check, not self._session.running)
        add_action(menu, "One lane at a time", self._switch_mode, checked=settings.one_at_a_time)

    def _run_load(self, name: str) -> None:
        self._context.spawn(self.load(name))

    async def _may_leave(self, title: str) -> bool:
        question = "The lanes on screen are not saved as a line-up."
        return bool(self._name()) or await confirm(self._parent, title, question, "Replace them")

    async def load(self, name: str) -> bool:
        if agreed := await self._may_leave(f"Switch to {name}?"):
            self._context.change(one_at_a_time=self._named()[name].one_at_a_time)
            self._session.set_lanes(self._named()[name].lanes)
        return agreed

    async def _new(self) -> None:
        if await self._may_leave("Start a new line-up?") and (
            lanes := await self._actions.ask_for_new()
        ):
            self._last_name = ""
            self._session.set_lanes(lanes)

    async def _save(self) -> None:
        if not (
            name := await ask_text(
                self._parent, "Save the line-up", "Name of the line-up", self._last_name
            )
        ):
            return
        saved = self._context.settings.line_ups
        question = "A line-up of that name is saved already."
        if name not in saved or await confirm(
            self._parent, f"Replace {name}?", question, "Replace"
        ):
            show = saved[name].show if name in saved else None
            self._context.change(line_ups=saved | {name: replace(self._current(), show=show)})
            self.show_name()

    def _delete(self, name: str) -> None:
        saved = self._context.settings.line_ups
        self._context.change(line_ups={other: saved[other] for other in saved if other != name})
        self.show_name()

    def _switch_mode(self) -> None:
        self._context.change(one_at_a_time=not self._context.settings.one_at_a_time)
        self.show_name()
