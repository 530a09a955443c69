"""The line-up and its results, without widgets."""

import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tpsgui.demo.pace import script
from tpsgui.measure.timeline import Lane, Message, Prompt, Timeline
from tpsgui.measure.turns import turns_before
from tpsgui.model.round import Round
from tpsgui.model.votes import Vote
from tpsgui.providers.lanes import distinct
from tpsgui.providers.provider import DEMO
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.executor import LiveRequest
from tpsgui.run.prompts import following_up
from tpsgui.run.race import Race
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options, Setup
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES


@dataclass(frozen=True)
class Conditions:
    options: Options
    one_at_a_time: bool
    consent: Callable[[Setup], Awaitable[bool]]
    """Asks the user whatever must be asked before these requests may leave."""


def demo_lanes() -> list[Lane]:
    return [Lane(DEMO, name) for name, kind in script().types.items() if kind.in_line_up]


class Session:
    def __init__(self, racer: Racer, lanes: Sequence[Lane]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.on_start: Callable[[Race], None] = lambda _: None
        self.options = Options()
        self.votes: Sequence[Vote] = ()
        """On the results on screen."""
        self._racer = racer
        self._races: dict[LaneProgress, Race] = {}
        self._prompt: Prompt | None = None
        self._shared_turns: tuple[Message, ...] = ()
        """The earlier turns of the request itself, and not of a lane's own conversation."""
        self.progress: list[LaneProgress] = []
        self.set_lanes(lanes)

    @property
    def lanes(self) -> list[Lane]:
        return [lane.timeline.lane for lane in self.progress]

    @property
    def running(self) -> bool:
        return not all(lane.ended for lane in self._races)

    def tick(self) -> None:
        for lane in self.progress:
            if isinstance(lane, LiveRequest):
                lane.tick()

    def set_lanes(self, lanes: Sequence[Lane]) -> None:
        self._prompt = None
        self._show([self._ready(lane) for lane in lanes])

    def insert(self, index: int, lane: Lane) -> None:
        if len(self.progress) >= MAX_LANES:
            raise UserError(f"A race takes at most {MAX_LANES} lanes.")
        self._show([*self.progress[:index], self._ready(lane), *self.progress[index:]])

    def edit(self, old: LaneProgress, lane: Lane) -> None:
        """A new label keeps the result, and new settings keep the conversation."""
        before, new = old.timeline.lane, old
        if replace(before, label=lane.label, note=lane.note) == lane:
            old.timeline.lane = lane
        else:
            new = self._ready(lane)
            if lane.spec == before.spec:
                new.timeline.prompt = following_up(old, Prompt(""))
                new.timeline.earlier_turns = turns_before(new.timeline.prompt, old.timeline)
        self._show([new if each is old else each for each in self.progress])

    def remove(self, lane: LaneProgress) -> None:
        self._show([each for each in self.progress if each is not lane] or [lane])

    def move(self, index: int, to_index: int) -> None:
        progress = list(self.progress)
        progress.insert(to_index, progress.pop(index))
        self._show(progress)

    @property
    def can_follow_up(self) -> bool:
        said = (lane.tally.succeeded or lane.timeline.prompt.earlier for lane in self.progress)
        return not self.running and any(said)

    @property
    def followed_up(self) -> bool:
        return self._prompt is not None and self._prompt.earlier != self._shared_turns

    @property
    def whole_race(self) -> Race | None:
        """The race on screen, unless a lane has been rerun, moved or removed since."""
        return next((race for race in self._races.values() if race.lanes == self.progress), None)

    def record(self) -> Round | None:
        """The results on screen. After a rerun or a removal they make a race of their own."""
        raced = [lane for lane in self.progress if lane in self._races]
        if self.running or not raced:
            return None
        latest = list(self._races.values())[-1]
        if raced == latest.lanes:
            return replace(latest.record(), votes=self.votes)
        parts = " ".join(f"{self._races[lane].id} {lane.timeline.label}" for lane in raced)
        mixed_id = str(uuid.uuid5(uuid.UUID(latest.id), parts))
        return Round.of_lanes(
            replace(latest.record().run, id=mixed_id), [e.timeline for e in raced]
        )

    async def start(self, prompts: list[Prompt], how: Conditions, shared: Prompt) -> Race | None:
        """`prompts` are `shared` or, in a follow-up, that after each lane's own turns."""
        if race := await self._run(list(self.progress), prompts, how):
            self._prompt = max(prompts, key=lambda prompt: len(prompt.earlier))
            self._shared_turns = shared.earlier
        return race

    async def rerun(self, lane: LaneProgress, prompt: Prompt, how: Conditions) -> None:
        """Beside other results it gets their prompt's text, so that the standings stay fair."""
        others = any(each.tally.sent for each in self.progress if each is not lane)
        if self._prompt and (others or (self.followed_up and lane.timeline.prompt.earlier)):
            prompt = self._last_turn(lane, prompt)
        else:
            self._prompt, self._shared_turns = prompt, prompt.earlier
        await self._run([lane], [prompt], how)

    def repeated(self, prompt: Prompt) -> list[Prompt]:
        """Each lane's prompt for a repeat of the race. A follow-up keeps its conversation."""
        if self.followed_up:
            return [self._last_turn(lane, prompt) for lane in self.progress]
        return [prompt] * len(self.progress)

    def _last_turn(self, lane: LaneProgress, prompt: Prompt) -> Prompt:
        assert self._prompt
        own = lane.timeline.first_step.prompt.earlier[: len(self._prompt.earlier)]
        return replace(
            self._prompt,
            earlier=own if self.followed_up else self._shared_turns,
            system=prompt.system,
            max_tokens=prompt.max_tokens,
            temperature=prompt.temperature,
        )

    def stop(self, only: LaneProgress | None = None) -> None:
        for race in set(self._races.values()):
            if only is None:
                race.stop()
            elif isinstance(only, LiveRequest) and only in race.lanes:
                race.stop(only)

    async def _run(
        self, chosen: list[LaneProgress], prompts: list[Prompt], how: Conditions
    ) -> Race | None:
        lanes = [lane.timeline.lane for lane in chosen]
        setup = await self._racer.prepare(lanes, prompts, how.options)
        if not await how.consent(setup) or not all(lane in self.progress for lane in chosen):
            return None
        race = self._racer.start(setup, how.one_at_a_time)
        self.on_start(race)
        fresh: dict[LaneProgress, LaneProgress] = dict(zip(chosen, race.lanes, strict=True))
        for (old, new), prompt in zip(fresh.items(), prompts, strict=True):
            new.timeline.earlier_turns = turns_before(prompt, old.timeline)
        self._races |= dict.fromkeys(race.lanes, race)
        self._show([fresh.get(lane, lane) for lane in self.progress])
        return race

    def _show(self, progress: list[LaneProgress]) -> None:
        for gone in [lane for lane in self._races if lane not in progress]:
            self.stop(gone)
            del self._races[gone]
        if progress != self.progress:
            self.votes = ()
        self.progress = progress
        labels = distinct([lane.name for lane in self.lanes])
        for each, label in zip(progress, labels, strict=True):
            each.timeline.label = label
        self.on_change()

    def _ready(self, lane: Lane) -> LaneProgress:
        try:
            title = self._racer.catalog.for_lane(lane).title
        except UserError:  # said in full when the lane is raced
            title = lane.provider
        return LaneProgress(
            Timeline(lane, lane.spec, Prompt(""), title, simulated=lane.provider == DEMO)
        )
