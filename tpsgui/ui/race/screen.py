"""The race screen: the board, under either the prompt bar or a replay's controls."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.demo.pace import script
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.names import timeline_names
from tpsgui.model.plan import Plan
from tpsgui.model.round import Round
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.prompts import (
    check_prompt,
    check_prompt_kept,
    following_up,
    shared_prompt,
    without_images,
)
from tpsgui.run.race import Race
from tpsgui.run.race_plans import plan_of_race, with_typed_results
from tpsgui.run.setup import DEFAULT_TIMEOUT_S, Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import listed
from tpsgui.ui.consent import may_send
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, choose_file
from tpsgui.ui.kit.layouts import GAP_PX, boxed, column, row
from tpsgui.ui.kit.menus import add_shortcut, menu_button, native_keys
from tpsgui.ui.kit.widgets import button, set_role
from tpsgui.ui.race.board.view import Board
from tpsgui.ui.race.check_dialog import check_line_up
from tpsgui.ui.race.lane_actions import LaneActions
from tpsgui.ui.race.line_up_menu import LineUpMenu
from tpsgui.ui.race.player import Player
from tpsgui.ui.race.prompt_bar import PromptBar
from tpsgui.ui.race.replay_bar import ReplayBar
from tpsgui.ui.race.request.actions import RequestActions
from tpsgui.ui.race.request.tool_results import ask_for_results
from tpsgui.ui.race.saved_prompts import add_saved_prompts
from tpsgui.ui.race.session import Conditions, Session, demo_lanes
from tpsgui.ui.race.turns_dialog import TurnsDialog
from tpsgui.ui.sharing import fill_share_menu
from tpsgui.ui.side_by_side import SideBySide


class RaceScreen(QWidget):
    started = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, settings = context, context.settings
        self._borrowing = self._raced_privately = False
        self._preparing: asyncio.Task[Any] | None = None
        self._state: object = None
        self.player: Player | None = None
        self.session = Session(context.racer, settings.lanes or demo_lanes())
        self._known_lanes = self.session.lanes
        self.lane_actions = LaneActions(
            self,
            context,
            self.session,
            self._rerun,
            self._follow,
            self._shown_names,
            self._typed_request,
        )
        self.prompt_bar = PromptBar(context.racer.vocabulary)
        self.requests = RequestActions(
            self, context, self.prompt_bar, self.session, self.lane_actions.place
        )
        self.prompt_bar.set_prompt(settings.prompt or Prompt(script().prompt))
        self._show_timeout(settings.timeout_s)
        self.replay_bar = ReplayBar()
        self.replay_bar.hide()
        self.board = Board(
            context, lambda: self.source, self._fill_lane_menu, self.replay_bar.play_button
        )
        self.line_ups = LineUpMenu(
            self, context, self.lane_actions, self.session, lambda: context.spawn(self._check())
        )
        self.share_button = menu_button("Share", self._fill_share_menu)
        self.add_button = button("+ Add lane", tip=native_keys("Ctrl+N"))
        self._tools = row(self.add_button, self.line_ups.button, self.share_button)
        self.tools = boxed(self._tools)
        self.setLayout(column(self.prompt_bar, self.replay_bar, self.board, gap=GAP_PX))
        self.setFocusProxy(self.prompt_bar.editor)
        self._connect()
        self.board.refresh()

    def _connect(self) -> None:
        spawn, bar, board, actions = (
            self._context.spawn,
            self.prompt_bar,
            self.board,
            self.lane_actions,
        )
        self.session.on_change = self._lanes_changed
        self.session.on_start = partial(ask_for_results, self, self._context)
        bar.changed.connect(self._remember_prompt)
        bar.start_button.clicked.connect(lambda: self.stop() if self.busy else self.begin())
        bar.follow_up_button.clicked.connect(lambda: self._prepare(self.start(follow_up=True)))
        self.add_button.clicked.connect(lambda: spawn(actions.add()))
        bar.read_button.clicked.connect(self._read_side_by_side)
        prompts = bar.presets_button.menu()
        prompts.aboutToShow.connect(partial(add_saved_prompts, prompts, self._context, bar))
        bar.file_wanted.connect(lambda: spawn(self._load_prompt()))
        self.replay_bar.moved.connect(lambda: board.refresh(rescale=True))
        self.replay_bar.close_wanted.connect(lambda: self.show_replay(None))
        board.frame_shown.connect(self._show_state)
        board.edit_wanted.connect(lambda index: self.player or spawn(actions.edit(index)))
        board.inspect_wanted.connect(lambda index: spawn(actions.inspect(index)))
        board.charts.step_chosen.connect(lambda index, step: spawn(actions.inspect(index, step)))
        board.charts.turns_button.clicked.connect(self._show_turns)
        board.key_wanted.connect(
            lambda index: self._context.provider_wanted.emit(
                board.lanes[index].timeline.lane.provider
            )
        )
        add_shortcut(bar, ["Ctrl+Return", "Ctrl+Enter"], self.begin)
        add_shortcut(bar, ["Ctrl+Shift+Return", "Ctrl+Shift+Enter"], bar.follow_up_button.click)
        add_shortcut(bar, ["Ctrl+O"], bar.file_wanted.emit)
        add_shortcut(bar, ["Ctrl+N"], self.add_button.click)
        add_shortcut(bar, ["Esc"], self.stop)
        add_shortcut(self.replay_bar, ["Esc"], self.replay_bar.close_button.click)

    @property
    def source(self) -> Session | Player:
        return self.player or self.session

    @property
    def busy(self) -> bool:
        return self.session.running or bool(self._preparing and not self._preparing.done())

    def place_add_button(self, in_top_bar: bool) -> None:
        if in_top_bar != (self._tools.indexOf(self.add_button) >= 0):
            (self._tools if in_top_bar else self.prompt_bar.corner).insertWidget(0, self.add_button)
            set_role(self.add_button, "" if in_top_bar else "small")
            self.add_button.setVisible(self.player is None)

    def borrow(
        self, lanes: Sequence[Lane], prompt: Prompt, options: Options, in_turn: bool
    ) -> None:
        """Set up a race from elsewhere. It replaces the saved line-up only if it is edited."""
        self.show_replay(None)
        self._borrowing, self.session.options = True, options
        self.prompt_bar.set_prompt(prompt)
        self._show_timeout(options.timeout_s)
        self._context.settings.one_at_a_time = in_turn
        self.session.set_lanes(lanes)
        self._borrowing = False

    def race_again(self, record: Round) -> None:
        check_prompt_kept(record)
        if self.busy:
            raise UserError("A race is running. Stop it first.")
        self._prepare(self._race_again(record))

    async def _race_again(self, record: Round) -> None:
        from tpsgui.ui.providers.missing_hosts import lanes_to_race_again  # slow to load

        if (lanes := await lanes_to_race_again(self, self._context, record.lanes)) is None:
            return
        self._raced_privately = False
        prompts = [t.first_step.given_prompt for t in record.lanes]
        options = self._conditions().options
        self.borrow(lanes, shared_prompt(record), options, record.run.plan.one_at_a_time)
        self.board.earlier_runs.offer([LaneProgress(timeline) for timeline in record.lanes])
        await self.session.start(prompts, self._conditions(), self.prompt_bar.prompt())

    def show_replay(self, record: Round | None) -> None:
        """None goes back to the live line-up, which is as it was left."""
        self.player = Player(record) if record else None
        self.replay_bar.attach(self.player)
        self.prompt_bar.setVisible(record is None)
        self.add_button.setVisible(record is None)
        self.line_ups.button.setVisible(record is None)
        self.replay_bar.setVisible(record is not None)
        if self.player:
            self.player.play()
        self.setFocusProxy(self.replay_bar.slider if record else self.prompt_bar.editor)
        self.setFocus()
        self.board.refresh(rescale=True)

    def begin(self) -> asyncio.Task[Any]:
        return self._prepare(self.start())

    async def start(self, follow_up: bool = False) -> Race | None:
        if self.session.running:
            return None
        prompt = self.prompt_bar.prompt()
        prompts = [
            following_up(lane, prompt) if follow_up else prompt for lane in self.session.progress
        ]
        private = self._context.settings.private or (follow_up and self._raced_privately)
        self._raced_privately = private
        if race := await self.session.start(prompts, self._conditions(), prompt):
            self.started.emit()
            if follow_up:
                self.prompt_bar.editor.selectAll()
            turns = [len(each.earlier) for each in prompts]
            if behind := [lane_letter(n) for n, each in enumerate(turns) if each < max(turns)]:
                self._context.message.emit(
                    f"The conversation is shorter in {listed(behind)}. A turn that failed, or was "
                    "only a tool call, is not sent again."
                )
        return race

    def plan_to_repeat(self) -> Plan:
        would_be_saved = self._raced_privately and not self._context.settings.private
        if would_be_saved and self.session.followed_up:
            raise UserError("This conversation is private. Turn on private mode to repeat it.")
        return self._as_plan()[0]

    def _as_plan(self) -> tuple[Plan, Options]:
        """The line-up and the prompt on screen. A follow-up keeps its conversation."""
        session, how = self.session, self._conditions()
        raced = [lane.timeline for lane in session.progress]
        prompts = with_typed_results(session.repeated(self.prompt_bar.prompt()), raced)
        check_prompt(prompts[0])
        plan = plan_of_race(session.lanes, prompts, how.one_at_a_time, how.options.timeout_s)
        return plan, how.options

    def stop(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        self.session.stop()

    def _follow(self, index: int) -> Callable[[], LaneProgress]:
        """A way to one lane's latest state, wherever it is moved or its replay is wound."""
        player, lane = self.player, self.source.progress[index]
        return lambda: player.progress[index] if player else lane

    def _shown_names(self) -> list[str]:
        return timeline_names([lane.timeline for lane in self.source.progress])

    def _rerun(self, lane: LaneProgress) -> None:
        self._prepare(self.session.rerun(lane, self.prompt_bar.prompt(), self._conditions()))

    def _prepare(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """One preparation at a time, however often the keys are pressed."""
        if self._preparing and not self._preparing.done():
            work.close()
            return self._preparing
        self._context.save()  # the racer reads private mode and the location from the file
        self._preparing = self._context.spawn(work)
        self._preparing.add_done_callback(lambda _: self._show_state())
        self._show_state()
        return self._preparing

    def _typed_request(self) -> tuple[Prompt, Options]:
        return self.prompt_bar.prompt(), self._conditions().options

    def _conditions(self) -> Conditions:
        timeout_s = self.prompt_bar.timeout_s.number() or DEFAULT_TIMEOUT_S
        options = replace(self.session.options, timeout_s=timeout_s)
        if self._raced_privately:  # a follow-up or rerun would save the private text after all
            options = replace(options, private=True)
        return Conditions(
            options,
            self._context.settings.one_at_a_time,
            partial(may_send, self, self._context),
        )

    async def _load_prompt(self) -> None:
        if path := await choose_file(self, "Load a prompt, a request or an image"):
            self.requests.load(path)

    async def _check(self) -> None:
        lanes, prompt = self.session.lanes, self.prompt_bar.prompt()
        await check_line_up(self, self._context, lanes, prompt, self._conditions())

    def _show_state(self) -> None:
        self.replay_bar.show_position()
        bar, busy, progress = self.prompt_bar, self.busy, self.session.progress
        can_follow_up = not busy and self.session.can_follow_up
        raced = not busy and any(lane.tally.end for lane in progress)
        if (state := (busy, can_follow_up, raced, list(progress), self.player)) == self._state:
            return
        self._state = state
        bar.start_button.show_action(
            *(("Stop", "Esc") if busy else ("Race", native_keys("Ctrl+Return")))
        )
        bar.follow_up_button.setEnabled(can_follow_up)
        bar.follow_up_button.setVisible(can_follow_up)
        if can_follow_up:
            bar.show_conversations([following_up(lane, Prompt("")).earlier for lane in progress])
        else:
            sending = progress if self.session.running and self.session.followed_up else []
            bar.show_conversations([e.timeline.first_step.prompt.earlier for e in sending], True)
        self.add_button.setEnabled(len(progress) < MAX_LANES)
        self.board.standings.repeat_button.setVisible(raced and not self.player)
        bar.read_button.setVisible(raced)

    def _show_timeout(self, timeout_s: float) -> None:
        self.prompt_bar.timeout_s.set_number(None if timeout_s == DEFAULT_TIMEOUT_S else timeout_s)

    def _lanes_changed(self) -> None:
        if self.session.lanes != self._known_lanes and not self._borrowing:
            self._context.change(lanes=self.session.lanes)
        self._known_lanes = self.session.lanes
        self.line_ups.show_name()
        self.requests.show_notes()
        self.board.refresh(rescale=True)

    def _remember_prompt(self) -> None:
        if not self._borrowing:
            kept = (
                None if self._context.settings.private else without_images(self.prompt_bar.prompt())
            )
            self._context.change(prompt=kept, timeout_s=self._conditions().options.timeout_s)

    def _fill_lane_menu(self, index: int, menu: QMenu) -> None:
        self.lane_actions.fill_menu(menu, index, self.board.lanes[index], self.player is None)

    def _read_side_by_side(self) -> None:
        self._context.spawn(accepted(SideBySide(self, self.board.lanes, self.board.theme)))

    def _show_turns(self) -> None:
        timelines = [lane.timeline for lane in self.board.lanes]
        self._context.spawn(accepted(TurnsDialog(self, timelines, self.board.theme)))

    def _fill_share_menu(self, menu: QMenu) -> None:
        record = self.source.record()
        shared, set_up = (
            (lambda: record) if record else None,
            None if self.player else self._as_plan,
        )
        fill_share_menu(menu, self, self._context, shared, self.board.colours, set_up)
