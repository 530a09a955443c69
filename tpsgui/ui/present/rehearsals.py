"""Recordings to fall back on: for a line-up and a prompt, the race in which most lanes finished."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.names import timeline_names
from tpsgui.model.round import Round
from tpsgui.run.lane_secrets import masks_in
from tpsgui.run.prompts import shared_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted, listed, shortened
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import confirm, inform
from tpsgui.ui.race.screen import RaceScreen

_MOST_SAVED, _MOST_IN_MEMORY = 200, 30


def _key(lanes: Sequence[Lane], prompt: Prompt) -> str:
    """Labels and the lanes' order can change without another rehearsal."""
    asked = sorted(repr((lane.spec, lane.effort, lane.upstream, lane.extra)) for lane in lanes)
    encoded = msgspec.json.encode((asked, prompt.system, prompt.messages, prompt.tools))
    return hashlib.sha256(encoded).hexdigest()[:20]


def _finished(race: Round) -> list[bool]:
    return [Tally.of(timeline).succeeded for timeline in race.lanes]


class Rehearsals:
    """They are races in the history. Private ones last only until the window closes."""

    def __init__(self, context: Context, screen: RaceScreen) -> None:
        self._context, self._screen = context, screen
        self._recent: dict[str, Round] = {}
        self._keys_are_current = False

    async def find(self, lanes: Sequence[Lane], prompt: Prompt) -> Round | None:
        if race := self._recent.get(key := _key(lanes, prompt)):
            return race
        if key not in self._context.settings.rehearsals and masks_in((lanes, prompt.all_text())):
            await self._renew_keys()
        if race_id := self._context.settings.rehearsals.get(key):
            with suppress(UserError):  # it has been deleted from the history
                return await in_background(lambda: self._context.racer.history.load(race_id))
        return None

    async def _renew_keys(self) -> None:
        """An earlier release made them from unsalted masks. Its races now hold salted ones."""
        if self._keys_are_current:
            return
        saved, history = dict(self._context.settings.rehearsals), self._context.racer.history

        def renewed(key: str) -> str:
            with suppress(UserError):
                race = history.load(saved[key])
                return _key([each.lane for each in race.lanes], shared_prompt(race))
            return key

        keys = await in_background(lambda: {key: renewed(key) for key in saved})
        self._keys_are_current = True
        if any(old != new for old, new in keys.items()):
            now = self._context.settings.rehearsals
            self._context.change(rehearsals={keys.get(key, key): now[key] for key in now})

    async def keep(self, race: Round, is_saved: bool) -> None:
        """`is_saved` is whether the history holds this very race, with its text."""
        lanes, prompt = [each.lane for each in race.lanes], shared_prompt(race)
        earlier, key = await self.find(lanes, prompt), _key(lanes, prompt)
        best = sum(await in_background(lambda: _finished(earlier))) if earlier else 1
        if sum(await in_background(lambda: _finished(race))) < best:
            return
        self._recent = dict([*self._recent.items()][-_MOST_IN_MEMORY:]) | {key: race}
        if is_saved:
            others = [each for each in self._context.settings.rehearsals.items() if each[0] != key]
            self._context.change(rehearsals=dict(others[-_MOST_SAVED:]) | {key: race.id})

    async def keep_result_on_screen(self) -> None:
        session = self._screen.session
        if race := session.record():
            whole = session.whole_race
            await self.keep(race, is_saved=bool(whole and not whole.run.private))

    async def rehearse(self, prompts: Sequence[Prompt]) -> None:
        screen, faults = self._screen, []
        question = (
            f"This races {counted(len(prompts), 'prompt')} on "
            f"{counted(len(screen.session.lanes), 'lane')} now, at the providers' usual cost. If a "
            "race fails on stage, P then plays its rehearsal, marked as a recording."
        )
        if not await confirm(screen, "Rehearse the show?", question, "Rehearse", enter_agrees=True):
            return
        screen.show_replay(None)
        for prompt in prompts:
            screen.prompt_bar.set_prompt(prompt)
            if (running := await screen.begin()) is None:
                return
            await running.finished.wait()
            await self.keep_result_on_screen()
            ends = [lane.tally.end.status for lane in running.lanes if lane.tally.end]
            if "cancelled" in ends:
                return
            names = timeline_names([lane.timeline for lane in running.lanes])
            if failed := [name for name, end in zip(names, ends, strict=True) if end == "error"]:
                faults.append(f"“{shortened(prompt.text, 50)}”: {listed(failed)} failed.")
        screen.prompt_bar.set_prompt(prompts[0])
        if self._context.settings.private:
            faults.append("In private mode, the recordings last only until tpsgui closes.")
        if faults:
            await inform(screen, "After the rehearsal", "\n".join(faults))
        else:
            self._context.news.emit(f"Rehearsed {counted(len(prompts), 'prompt')}.")
