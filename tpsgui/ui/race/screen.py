"""The race screen: joins the prompt bar and the board to the session."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from tpsgui.demo.pace import script
from tpsgui.measure.snapshot import Progress, State
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.race.check import check_prompt_for, follow_check
from tpsgui.race.entries import DEFAULT_TIMEOUT_S, Entry, Options
from tpsgui.race.live import Race
from tpsgui.race.prompts import read_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.ui.context import Context
from tpsgui.ui.dialogs import accepted, choose_file, confirm_unencrypted
from tpsgui.ui.inspector.dialog import Inspector
from tpsgui.ui.race.board import Board
from tpsgui.ui.race.check_dialog import CheckDialog
from tpsgui.ui.race.lane_dialog import SET_UP_PROVIDER, LaneDialog
from tpsgui.ui.race.line_up_menu import LineUpMenu
from tpsgui.ui.race.prompt_bar import PromptBar
from tpsgui.ui.race.session import Conditions, Session, demo_lanes
from tpsgui.ui.widgets import GAP_PX, add_action, add_shortcut, boxed, column, row


class RaceScreen(QWidget):
    started = Signal()
    providers_wanted = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, settings = context, context.settings
        self._options = Options()
        self._borrowing = False
        self._preparing: asyncio.Task[Any] | None = None
        self.session = Session(context.racer, settings.lanes or demo_lanes())
        self._known_lanes = self.session.lanes
        self.prompt_bar = PromptBar()
        self.prompt_bar.set_prompt(settings.prompt or Prompt(script().prompt))
        self._show_timeout(settings.timeout_s)
        self.board = Board(
            context, self._current, self._fill_lane_menu, self.prompt_bar.start_button
        )
        self.line_ups = LineUpMenu(
            self, context, self.session, lambda: context.spawn(self._check())
        )
        self.tools = boxed(row(self.line_ups.button))
        self.setLayout(column(self.prompt_bar, self.board, gap=GAP_PX))

        self.session.on_change = self._lanes_changed
        self.prompt_bar.changed.connect(self._remember_prompt)
        self.prompt_bar.start_button.clicked.connect(self._start_or_stop)
        self.prompt_bar.add_button.clicked.connect(lambda: context.spawn(self.add_lane()))
        self.prompt_bar.follow_up_button.clicked.connect(lambda: self._begin(self.start(True)))
        self.prompt_bar.file_wanted.connect(lambda: context.spawn(self._load_prompt()))
        self.board.inspect_wanted.connect(lambda index: context.spawn(self._inspect(index)))
        self.board.frame_shown.connect(self._show_state)
        self.board.edit_wanted.connect(lambda index: context.spawn(self._edit_lane(index)))
        self.board.key_wanted.connect(
            lambda index: self.providers_wanted.emit(self.session.lanes[index].provider)
        )
        add_shortcut(self, ["Ctrl+Return", "Ctrl+Enter"], lambda: self._begin(self.start()))
        follow_up = self.prompt_bar.follow_up_button
        add_shortcut(self, ["Ctrl+Shift+Return", "Ctrl+Shift+Enter"], follow_up.click)
        add_shortcut(self, ["Ctrl+O"], self.prompt_bar.file_wanted.emit)
        add_shortcut(self, ["Esc"], self.stop)
        add_shortcut(self, ["Ctrl+N"], self.prompt_bar.add_button.click)
        self.board.refresh()

    @property
    def busy(self) -> bool:
        return self.session.running or bool(self._preparing and not self._preparing.done())

    def borrow(
        self, lanes: Sequence[Lane], prompt: Prompt, options: Options, in_turn: bool
    ) -> None:
        """Show a race from the command line, which replaces the saved one only if edited."""
        self._borrowing, self._options = True, options
        self.prompt_bar.set_prompt(prompt)
        self._show_timeout(options.timeout_s)
        self._context.settings.one_at_a_time = in_turn
        self.session.set_lanes(lanes)
        self._borrowing = False

    async def start(self, follow_up: bool = False) -> Race | None:
        if self.session.running:
            return None
        race = await self.session.start(self.prompt_bar.prompt(), self._conditions(), follow_up)
        if race:
            self.started.emit()
        return race

    def stop(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        self.session.stop()

    async def add_lane(self, provider: str = "") -> None:
        last = self.session.lanes[-1]
        draft = Lane(provider, "") if provider else Lane(last.provider, "", last.base_url)
        if lane := await self._ask_for_lane(draft, is_new=True):
            self.session.insert(len(self.session.lanes), lane)

    async def _edit_lane(self, index: int) -> None:
        old = self.session.progress[index]
        lane = await self._ask_for_lane(old.timeline.lane, is_new=False)
        if lane and lane != old.timeline.lane:
            self.session.edit(old, lane)

    async def _ask_for_lane(self, lane: Lane, is_new: bool) -> Lane | None:
        dialog = LaneDialog(self, self._context, lane, is_new)
        if await accepted(dialog):
            return dialog.lane()
        if dialog.result() == SET_UP_PROVIDER:
            self.providers_wanted.emit(dialog.provider_box.currentData())
        return None

    def _start_or_stop(self) -> None:
        if self.busy:
            self.stop()
        else:
            self._begin(self.start())

    def _begin(self, work: Coroutine[Any, Any, object]) -> None:
        """One preparation at a time, however often the keys are pressed."""
        if self._preparing and not self._preparing.done():
            work.close()
            return
        self._preparing = self._context.spawn(work)
        self._preparing.add_done_callback(lambda _: self._show_state())
        self._show_state()

    def _race_options(self) -> Options:
        timeout_s = self.prompt_bar.timeout_s.number() or DEFAULT_TIMEOUT_S
        return replace(self._options, timeout_s=timeout_s)

    def _conditions(self) -> Conditions:
        return Conditions(self._race_options(), self._context.settings.one_at_a_time, self._consent)

    async def _load_prompt(self) -> None:
        if path := await choose_file(self, "Load a prompt"):
            self.prompt_bar.editor.set_text(read_prompt(path))

    async def _check(self) -> None:
        racer, lanes, how = self._context.racer, self.session.lanes, self._conditions()
        prompt = check_prompt_for(self.prompt_bar.prompt())
        entries = await racer.prepare(lanes, [prompt] * len(lanes), how.options)
        if await how.consent(entries):
            race = racer.start(entries, how.one_at_a_time)
            dialog = CheckDialog(self, race.lanes, self._context.theme)
            checking = self._context.spawn(follow_check(race, dialog.show_lanes))
            await accepted(dialog)
            checking.cancel()

    async def _inspect(self, index: int) -> None:
        lane, theme = self.board.lanes[index], self._context.theme
        curl = ""
        with suppress(UserError):  # its provider has been removed since
            if lane.timeline.prompt.text:
                curl = await self._context.racer.curl(lane.timeline, self._options)
        Inspector(self, lane, theme.lane(index), theme, curl).show()

    async def _consent(self, entries: Sequence[Entry]) -> bool:
        allowed = self._context.unencrypted_allowed
        for origin in filter(None, (entry.exposed_origin for entry in entries)):
            if origin not in allowed and not await confirm_unencrypted(self, origin):
                return False
            allowed.add(origin)
        return True

    def _current(self) -> list[Progress]:
        self.session.tick()
        return self.session.progress

    def _show_state(self) -> None:
        self.prompt_bar.start_button.show_running(self.busy)
        can_follow_up = self.session.can_follow_up and not self.busy
        self.prompt_bar.follow_up_button.setEnabled(can_follow_up)
        self.prompt_bar.follow_up_button.setVisible(can_follow_up)
        self.prompt_bar.add_button.setEnabled(len(self.session.progress) < MAX_LANES)

    def _show_timeout(self, timeout_s: float) -> None:
        self.prompt_bar.timeout_s.set_number(None if timeout_s == DEFAULT_TIMEOUT_S else timeout_s)

    def _lanes_changed(self) -> None:
        if self.session.lanes != self._known_lanes and not self._borrowing:
            self._context.change(lanes=self.session.lanes)
        self._known_lanes = self.session.lanes
        self.line_ups.show_name()
        self.board.refresh(rescale=True)

    def _remember_prompt(self) -> None:
        if not self._borrowing:
            timeout_s = self._race_options().timeout_s
            self._context.change(prompt=self.prompt_bar.prompt(), timeout_s=timeout_s)

    def _fill_lane_menu(self, index: int, menu: QMenu) -> None:
        session, count = self.session, len(self.session.progress)
        lane, shown = session.progress[index], self.board.lanes[index]
        add_action(menu, "Edit…", lambda: self._context.spawn(self._edit_lane(index)))
        add_action(
            menu,
            "Inspect…",
            lambda: self.board.inspect_wanted.emit(index),
            shown.state is not State.READY,
        )
        add_action(menu, "Stop this lane", lambda: session.stop(lane), shown.running)
        add_action(
            menu,
            "Run this lane again" if lane.tally.end else "Run this lane alone",
            lambda: self._begin(session.rerun(lane, self.prompt_bar.prompt(), self._conditions())),
            not shown.running,
        )
        add_action(
            menu,
            "Copy the answer",
            lambda: QApplication.clipboard().setText(lane.timeline.texts()[1]),
            bool(lane.tally.answer),
        )
        menu.addSeparator()
        add_action(
            menu,
            "Duplicate",
            lambda: session.insert(count, lane.timeline.lane),
            count < MAX_LANES,
        )
        add_action(menu, "Move left", lambda: session.move(index, index - 1), index > 0)
        add_action(menu, "Move right", lambda: session.move(index, index + 1), index < count - 1)
        add_action(menu, "Remove", lambda: session.remove(lane), count > 1)
