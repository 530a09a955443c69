"""The running order of a presentation: countdown, race, result card, and round again."""

import math
import random
import time
from collections.abc import Callable
from enum import Enum, auto

from msgspec.structs import replace

from tpsgui.measure.timeline import Prompt
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.ui.context import Context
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
    CARD = auto()


class Presentation:
    def __init__(self, context: Context, race: RaceScreen, leave: Callable[[], None]) -> None:
        self.act = Act.STILL
        self.count = 0
        self.revealed = False
        self.prompts: list[Prompt] = []
        """The open show's, if one is open."""
        self.prompt_index = 0
        self._places: list[int] = []
        self._colours: list[int] = []
        self._context, self._race, self._leave = context, race, leave
        self._since_s = 0.0
        self._made_replay = False

    def open(self) -> None:
        self._shuffle()
        self._enter(Act.RACE if self._running else Act.READY)

    def close(self) -> None:
        if self._made_replay:
            self._made_replay = False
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

    def step_prompt(self, step: int) -> None:
        if self.prompts and self.idle:
            self.prompt_index = (self.prompt_index + step) % len(self.prompts)
            self.set_prompt(self.prompts[self.prompt_index])

    def set_prompt(self, prompt: Prompt) -> None:
        self._made_replay = False
        self._race.show_replay(None)
        self._race.prompt_bar.set_prompt(prompt)
        self.open()

    @property
    def idle(self) -> bool:
        return self._made_replay or self.act not in (Act.COUNTDOWN, Act.RACE)

    def start(self) -> None:
        """What the user starts is live again, if only the loop had made it a replay."""
        if self.act not in (Act.COUNTDOWN, Act.RACE):
            self.close()
            self._line_up()

    def stop_or_leave(self) -> None:
        if self.act is Act.COUNTDOWN:
            self._enter(Act.READY)
        elif self._race.busy:
            self._race.stop()
        else:
            self._leave()

    def reveal(self) -> None:
        self.revealed = not self.revealed

    def switch_card(self) -> None:
        if self.act in (Act.READY, Act.STILL, Act.LINGER, Act.CARD) and self._has_result:
            self._enter(Act.STILL if self.act is Act.CARD else Act.CARD)

    def hints(self) -> str:
        settings = self._context.settings
        if self.act in (Act.COUNTDOWN, Act.RACE, Act.LINGER) or self._made_replay:
            return ""
        ready = self.act is Act.READY
        keys = [
            "Space  play" if self._race.player else "Space  race",
            f"→  next prompt (this is {self.prompt_index + 1} of {len(self.prompts)})"
            * (len(self.prompts) > 1),
            "T  type a prompt",
            "R  reveal names" * (settings.blind and not self.revealed and not ready),
            ("S  show lanes" if self.act is Act.CARD else "S  show result") * (not ready),
            f"B  {'show' if settings.blind else 'hide'} names" * ready,
            f"C  {'skip' if settings.countdown else 'use'} countdown" * ready,
            f"L  {'stop looping' if settings.booth_loop else 'loop'}" * ready,
            "Esc  leave",
        ]
        return "       ".join(filter(None, keys))

    def advance(self, now_s: float) -> None:
        elapsed_s = now_s - self._since_s
        self.count = max(1, math.ceil(COUNTDOWN_S - elapsed_s))
        if self.act is Act.COUNTDOWN and elapsed_s >= COUNTDOWN_S:
            self._go()
        elif self.act is Act.RACE and not self._running:
            self._enter(Act.LINGER if self._has_result else Act.STILL)
        elif self.act is Act.LINGER and elapsed_s >= LINGER_S:
            self._enter(Act.CARD)
        elif (
            self.act is Act.CARD
            and elapsed_s >= CARD_IN_LOOP_S
            and self._context.settings.booth_loop
        ):
            self._loop()

    @property
    def _running(self) -> bool:
        return self._race.player.running if self._race.player else self._race.busy

    @property
    def _has_result(self) -> bool:
        return any(lane.tally.end for lane in self._race.source.progress)

    def _enter(self, act: Act) -> None:
        self.act, self._since_s = act, time.perf_counter()

    def _shuffle(self) -> None:
        """Or an audience would know a blind lane by its place or colour in the last race."""
        count = len(self._race.source.progress)
        self._places, self._colours = (random.sample(range(count), count) for _ in range(2))
        self.revealed = False

    def _line_up(self) -> None:
        self._shuffle()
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
            # Why it could not start is in the window's banner, out of the audience's sight.
            task = self._race.begin()
            task.add_done_callback(
                lambda _: self._leave() if not task.cancelled() and task.exception() else None
            )

    def _loop(self) -> None:
        """An unattended booth replays the race, which costs nothing and needs no network."""
        if self._race.player is None and (record := self._race.session.record()):
            self._made_replay = True
            self._race.show_replay(record)
        self._line_up()
