"""The running order of a presentation: countdown, race, result card, and round again."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, Literal

from msgspec.structs import replace

from tpsgui.measure.timeline import Prompt
from tpsgui.model.audience import audience_votes, favourites
from tpsgui.model.round import Round
from tpsgui.model.votes import Vote
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context
from tpsgui.ui.present.rehearsals import Rehearsals
from tpsgui.ui.race.screen import RaceScreen

COUNTDOWN_S = 3.0
LINGER_S = 2.5
CARD_IN_LOOP_S = 8.0


class Act(Enum):
    READY = auto()
    STILL = auto()
    COUNTDOWN = auto()
    RACE = auto()
    LINGER = auto()
    READING = auto()
    CARD = auto()


class Presentation:
    def __init__(self, context: Context, race: RaceScreen, leave: Callable[[], None]) -> None:
        self.act = Act.STILL
        self.count = 0
        self.revealed = self._names_were_seen = False
        self.prompts: list[Prompt] = []
        """The open show's, if one is open."""
        self.prompt_index = 0
        self.rehearsals = Rehearsals(context, race)
        self.rehearsal: Round | None = None
        """Of the prompt on stage."""
        self.playing: Literal["loop", "rehearsal"] | None = None
        """A replay that the show put on, and takes off again before a live race."""
        self.problem = ""
        """Why the race could not start. It may name an address, so it is not for the audience."""
        self._places: list[int] = []
        self._colours: list[int] = []
        self._context, self._race, self._leave = context, race, leave
        self._since_s = 0.0
        self._finding: asyncio.Task[None] | None = None

    def open(self) -> None:
        self._shuffle()
        self._enter(Act.RACE if self._running else Act.READY)
        self.problem, self.rehearsal = "", None
        self._update_rehearsal()

    def close(self) -> None:
        if self.playing:
            self.playing = None
            self._race.show_replay(None)

    def lanes(self) -> list[LaneProgress]:
        lanes = self._race.source.progress
        if len(self._places) != len(lanes):
            self._shuffle()
        if self._context.settings.blind:
            lanes = [lanes[index] for index in self._places]
        preparing = self._race.busy and not self._race.session.running and not self._race.player
        if self.act not in (Act.READY, Act.COUNTDOWN) and not preparing:
            return lanes
        return [
            LaneProgress(replace(lane.timeline, events=[], prompt=Prompt(""))) for lane in lanes
        ]

    def colours(self) -> list[int]:
        return self._colours if self._context.settings.blind else self._race.board.colours

    @property
    def names_are_hidden(self) -> bool:
        return self._context.settings.blind and not self.revealed

    @property
    def under_way(self) -> bool:
        return self.act in (Act.COUNTDOWN, Act.RACE)

    @property
    def idle(self) -> bool:
        """Nothing live is under way."""
        return bool(self.playing) or not self.under_way

    @property
    def shows_result(self) -> bool:
        ended = any(lane.tally.end for lane in self._race.source.progress)
        return ended and not self.under_way

    @property
    def has_failed(self) -> bool:
        ends = (lane.tally.end for lane in self._race.session.progress)
        failed = self.act is not Act.READY and any(end and end.status == "error" for end in ends)
        return bool(self.problem or failed) and not self._race.player

    def step_prompt(self, step: int) -> None:
        self.prompt_index = (self.prompt_index + step) % len(self.prompts)
        self.set_prompt(self.prompts[self.prompt_index])

    def set_prompt(self, prompt: Prompt) -> None:
        self.playing = None
        self._race.show_replay(None)
        self._race.prompt_bar.set_prompt(prompt)
        self.open()

    def start(self) -> None:
        if not self.under_way:
            self.close()
            self._line_up()

    def play_rehearsal(self) -> None:
        """Also in the middle of a race, since a dead network can take minutes to say so."""
        self._race.stop()
        self.playing, self.problem = "rehearsal", ""
        self._race.show_replay(self.rehearsal and replace(self.rehearsal, votes=()))  # a new room
        self._shuffle()
        self._go()

    def stop_or_leave(self) -> None:
        if self.act is Act.COUNTDOWN or (self.act is Act.RACE and self.playing == "rehearsal"):
            self.close()
            self._enter(Act.READY)
        elif self._race.busy:
            self._race.stop()
        else:
            self._leave()

    def reveal(self) -> None:
        self.revealed = not self.revealed

    def favourites(self) -> list[int]:
        """The room's choice, by place on stage."""
        chosen = favourites(self._race.source.votes) if self._is_over else []
        places = self._places if self._context.settings.blind else range(len(self._places))
        return [place for place, lane in enumerate(places) if lane in chosen]

    def votable_places(self) -> list[int]:
        """A vote counts only while the room has not seen this race's names."""
        if not (self.names_are_hidden and self._is_over) or self._names_were_seen:
            return []
        if not (self._race.player or self._race.session.whole_race):
            return []  # the history has no such race to keep the vote with
        found = [place for place, lane in enumerate(self.lanes()) if lane.tally.succeeded]
        return found if len(found) > 1 else []

    def vote(self, place: int | None) -> None:
        """None is a tie."""
        source, answered = self._race.source, [self._places[n] for n in self.votable_places()]
        favourite = None if place is None else self._places[place]
        source.votes = cast = audience_votes(answered, favourite, time.time())
        if race := source.record():
            self._context.spawn(self._save_votes(race.id, cast))

    async def _save_votes(self, race_id: str, cast: Sequence[Vote]) -> None:
        if (live := self._race.session.whole_race) and live.id == race_id:
            await in_background(live.close)  # the history may not hold it yet
        await in_background(lambda: self._context.racer.history.cast(race_id, cast))

    def switch(self, act: Act) -> None:
        """To the card or the answers, or from them back to the lanes."""
        self._enter(Act.STILL if self.act is act else act)

    def advance(self, now_s: float) -> None:
        elapsed_s, loops = now_s - self._since_s, self._context.settings.booth_loop
        self._names_were_seen |= (
            self.act not in (Act.READY, Act.COUNTDOWN) and not self.names_are_hidden
        )
        self.count = max(1, math.ceil(COUNTDOWN_S - elapsed_s))
        if self.act is Act.COUNTDOWN and elapsed_s >= COUNTDOWN_S:
            self._go()
        elif self.act is Act.RACE and not self._running:
            finished = any(lane.tally.succeeded for lane in self._race.source.progress)
            self._enter(Act.LINGER if finished else Act.STILL)
            self._update_rehearsal()
        elif self.act is Act.LINGER and elapsed_s >= LINGER_S:
            self._enter(Act.READING if self.names_are_hidden and not loops else Act.CARD)
        elif self.act is Act.CARD and elapsed_s >= CARD_IN_LOOP_S and loops:
            self._loop()
        elif loops and self.has_failed and self.rehearsal and self.act in (Act.READY, Act.STILL):
            self.play_rehearsal()  # nobody is there to press the key

    @property
    def _is_over(self) -> bool:
        return self.shows_result and self.act is not Act.READY

    @property
    def _running(self) -> bool:
        return self._race.player.running if self._race.player else self._race.busy

    def _enter(self, act: Act) -> None:
        self.act, self._since_s = act, time.perf_counter()

    def _update_rehearsal(self) -> None:
        """Any race that was shown serves as one. It is read now, so that its key acts at once."""

        async def update() -> None:
            await asyncio.shield(self._context.spawn(self.rehearsals.keep_result_on_screen()))
            lanes, prompt = self._race.session.lanes, self._race.prompt_bar.prompt()
            self.rehearsal = await self.rehearsals.find(lanes, prompt)

        if self._finding:
            self._finding.cancel()
        self._finding = self._context.spawn(update())

    def _shuffle(self) -> None:
        """Or an audience would know a blind lane by its place or colour in the last race."""
        count = len(self._race.source.progress)
        self._places, self._colours = (random.sample(range(count), count) for _ in range(2))
        self.revealed = self._names_were_seen = False

    def _line_up(self) -> None:
        self._shuffle()
        self.problem = ""
        if self._context.settings.countdown:
            self._enter(Act.COUNTDOWN)
        else:
            self._go()

    def _go(self) -> None:
        self._enter(Act.RACE)
        if player := self._race.player:
            player.replay.seek(0.0)
            player.play()
        else:
            self._race.begin().add_done_callback(self._began)

    def _began(self, task: asyncio.Task[Any]) -> None:
        """A race that never started must not leave the last one's result on stage."""
        if not self._race.player and (task.cancelled() or task.exception() or not task.result()):
            self.problem = "" if task.cancelled() else str(task.exception() or "")
            self._enter(Act.READY)

    def _loop(self) -> None:
        """An unattended booth replays the race, which costs nothing and needs no network."""
        if self._race.player is None and (record := self._race.session.record()):
            self.playing = "loop"
            self._race.show_replay(record)
        self._line_up()
