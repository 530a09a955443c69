"""What can be done with one lane: its menu, its dialog and its inspector."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.prompts.prompt import Prompt
from tpsgui.providers.provider import DEMO
from tpsgui.racing.snapshot import LaneProgress, Snapshot, State
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.ui.context import Context
from tpsgui.ui.inspector.dialog import Inspector
from tpsgui.ui.kit.dialogs import accepted
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.lanes.dialog import LaneDialog
from tpsgui.ui.race.session import Session, demo_lanes
from tpsgui.wording.call_text import answer_with_calls


class LaneActions:
    def __init__(
        self,
        screen: QWidget,
        context: Context,
        session: Session,
        rerun: Callable[[LaneProgress], None],
        follow: Callable[[int], Callable[[], LaneProgress]],
        shown_names: Callable[[], list[str]],
        typed_request: Callable[[], tuple[Prompt, Options]],
    ) -> None:
        self._follow, self._shown_names, self._typed_request = follow, shown_names, typed_request
        self._screen, self._context, self._session, self._rerun = screen, context, session, rerun

    async def ask_for_new(self, kept: Sequence[Lane] = ()) -> list[Lane]:
        """`kept` are the lanes that the new ones will follow."""
        from tpsgui.ui.lanes.hosts_dialog import HostsDialog  # httpx would slow the launch

        last = self._session.lanes[-1]
        draft = Lane(last.provider, "", last.base_url)
        dialog = HostsDialog(self._screen, self._context, kept, draft)
        return dialog.lanes if await accepted(dialog) else []

    async def add(self, provider: str = "") -> None:
        if not provider:
            lanes = self._session.lanes
            self.place(*await self.ask_for_new([] if lanes == demo_lanes() else lanes))
        elif lane := await self._ask(Lane(provider, ""), is_new=True):
            self.place(lane)

    def place(self, *lanes: Lane) -> None:
        if any(lane.provider != DEMO for lane in lanes) and self._session.lanes == demo_lanes():
            self._session.set_lanes(lanes)
            yours = "Your lane" if len(lanes) == 1 else "Your lanes"
            self._context.news.emit(f"{yours} took the demo's place. The demo is under Line-up.")
        else:
            for lane in lanes:
                self._session.insert(len(self._session.lanes), lane)

    async def edit(self, index: int) -> None:
        old = self._session.progress[index]
        lane = await self._ask(old.timeline.lane, is_new=False)
        if lane and lane != old.timeline.lane:
            self._session.edit(old, lane)

    async def inspect(self, index: int, step: int | None = None) -> None:
        """Of an agent, that step or else the latest."""
        theme, current = self._context.theme, self._follow(index)
        curls = [await self._curl(each) for each in current().timeline.steps]
        name = self._shown_names()[index]

        def diagnose(timeline: Timeline) -> None:
            self._context.spawn(self.diagnose(timeline))

        colour = theme.lane(index)
        Inspector(self._screen, name, current, colour, theme, curls, step, diagnose).show()

    async def diagnose(self, timeline: Timeline, line_up: Sequence[Lane] = ()) -> None:
        """With the request that the lane was sent, or else the one that is typed."""
        from tpsgui.ui.diagnosis.window import diagnose  # loaded late, for a quick launch

        if self._session.running:
            raise UserError("The race would disturb a diagnosis. Wait for its end, or stop it.")
        typed, options = self._typed_request()
        prompt = timeline.given_prompt if timeline.events else typed
        await diagnose(self._screen, self._context, timeline.lane, prompt, options, line_up)

    async def _curl(self, timeline: Timeline) -> str:
        with suppress(UserError):  # its provider has been removed since
            if timeline.prompt.has_content:
                return await self._context.racer.curl(timeline, self._session.options)
        return ""

    def fill_menu(self, menu: QMenu, index: int, shown: Snapshot, live: bool) -> None:
        spawn, session = self._context.spawn, self._session
        if live:
            add_action(menu, "Edit…", lambda: spawn(self.edit(index)))
        started = shown.state is not State.READY
        add_action(menu, "Inspect…", lambda: spawn(self.inspect(index)), started)
        first = shown.timeline.first_step
        add_action(
            menu,
            "Why is it slow?",
            lambda: spawn(self.diagnose(first, session.lanes if live else ())),
            not session.running and (first.prompt.has_content or (live and not first.events)),
        )
        add_action(
            menu,
            "Copy the answer",
            lambda: QApplication.clipboard().setText(answer_with_calls(shown.timeline)),
            bool(shown.tally.answer),
        )
        if not live:
            return
        lane, count = session.progress[index], len(session.progress)
        menu.addSeparator()
        add_action(menu, "Stop this lane", lambda: session.stop(lane), shown.running)
        again = "Run this lane again" if lane.tally.end else "Run this lane alone"
        add_action(menu, again, lambda: self._rerun(lane), not shown.running)
        menu.addSeparator()
        add_action(
            menu, "Duplicate", lambda: session.insert(count, lane.timeline.lane), count < MAX_LANES
        )
        add_action(menu, "Move left", lambda: session.move(index, index - 1), index > 0)
        add_action(menu, "Move right", lambda: session.move(index, index + 1), index < count - 1)
        add_action(menu, "Remove", lambda: session.remove(lane), count > 1)

    async def _ask(self, lane: Lane, is_new: bool) -> Lane | None:
        dialog = LaneDialog(self._screen, self._context, lane, is_new)
        return dialog.lane() if await accepted(dialog) else None
