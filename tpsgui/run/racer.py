"""Prepares and starts races."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from tpsgui.measure.timeline import Lane
from tpsgui.model.run import race_plan, race_requests
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.features import CannotCarry
from tpsgui.run.experience import Experience
from tpsgui.run.prompts import check_prompt
from tpsgui.run.race import Race
from tpsgui.run.services import Services
from tpsgui.run.setup import Options, Setup
from tpsgui.system.threads import in_background


class Racer(Services):
    def __init__(self, notify: Callable[[str], None]) -> None:
        super().__init__(notify)
        self.on_saved: Callable[[], None] = lambda: None
        """Runs after each write of a race to the history, on any thread."""
        self._experience = Experience(self.history)
        self._races: list[Race] = []
        self._unsaved_race_ids: set[str] = set()

    async def prepare(
        self, lanes: Sequence[Lane], prompts: Sequence[Prompt], options: Options
    ) -> Setup:
        """There is a prompt for each lane."""
        lanes = [self.secrets.masked(lane) for lane in lanes]
        cases, requests = race_requests(prompts)
        for case in cases:
            check_prompt(case.prompt)
        setup = await self.set_up("race", race_plan(lanes), lanes, cases, options)
        setup.race_requests = requests

        def work() -> None:
            refusals = []
            for request, target in zip(requests, setup.targets, strict=True):
                try:
                    setup.check(request)
                except CannotCarry as error:
                    refusals.append(f"{target.label}: {error}")
            if refusals:
                raise CannotCarry("\n".join(["Nothing was sent to any lane.", *refusals]))
            timelines = [setup.timeline(request) for request in requests]
            for request, timeline in zip(requests, timelines, strict=True):
                check_prompt(timeline.typed_prompt or timeline.prompt)
                setup.count_prompt(request, timeline.prompt)
            setup.evidence = dict(enumerate(self._experience.evidence(timelines)))

        await in_background(work)
        return setup

    def start(self, setup: Setup, one_at_a_time: bool = False, save: bool = True) -> Race:
        race = Race(self.engine, setup, one_at_a_time)
        if save:
            race.save_to(self.history, partial(self._on_written, race.id))
            race.on_lane_end = partial(self._experience.learn, race.run)
        race.start()
        for each in self._races[:-1]:
            if each.finished.is_set():
                each.close()
                self._races.remove(each)
        self._races.append(race)
        return race

    def close(self) -> None:
        for race in self._races:
            race.stop()  # or a queued lane would start the engine again
        super().close()
        for race in self._races:
            race.close()

    def _on_written(self, race_id: str, written: Future[Any]) -> None:
        if (error := written.exception()) is None:
            self.on_saved()
        elif race_id not in self._unsaved_race_ids:
            self._unsaved_race_ids.add(race_id)
            self.notify(
                f"This race was not saved. {error} "
                "The result can still be exported from the window, or printed with --json."
            )
