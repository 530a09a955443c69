"""What the presenter can do, for the keys, the stage's hints and the console's buttons."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tpsgui.drawing.reading import Reader
from tpsgui.system.limits import MAX_LANES
from tpsgui.text.formatting import lane_letter
from tpsgui.ui.context import Context
from tpsgui.ui.present.show import Act, Presentation

_LINE_SHARE, _PAGE_SHARE = 0.12, 0.85
_KEY_NAMES = {"Right": "→", "Left": "←", "Down": "↓", "Up": "↑", "1": "1, 2…"}


class StageCommand(NamedTuple):
    keys: tuple[str, ...]
    run: Callable[[], object]
    title: str = ""
    """Empty for one that has only its key."""
    enabled: bool = True
    hinted: bool = True
    """Whether the foot of the stage names it, while it is enabled."""

    @property
    def key_name(self) -> str:
        if self.keys[0].startswith("Shift+"):
            return "Shift+letter"
        return _KEY_NAMES.get(self.keys[0], self.keys[0])


def stage_commands(
    context: Context, show: Presentation, reader: Reader, type_prompt: Callable[[], object]
) -> list[StageCommand]:
    """Always the same ones in the same order, as they stand at this moment."""
    settings, act, lanes = context.settings, show.act, len(show.lanes())
    ready, reading, has_result = act is Act.READY, act is Act.READING, show.shows_result
    can_step = len(show.prompts) > 1 and show.idle
    place = f" (this is {show.prompt_index + 1} of {len(show.prompts)})" if show.prompts else ""

    def switch(key: str, setting: str, when_on: str, when_off: str) -> StageCommand:
        is_on = getattr(settings, setting)
        change = partial(context.change, **{setting: not is_on})
        return StageCommand((key,), change, when_on if is_on else when_off, hinted=ready)

    def scroll(key: str, pages: float, title: str = "") -> StageCommand:
        return StageCommand((key,), partial(reader.scroll, pages), title, reading, pages > 0)

    def enlarge(number: int) -> StageCommand:
        title = "Enlarge an answer" if number == 1 and lanes > 1 else ""
        run = partial(reader.enlarge, number - 1)
        return StageCommand((str(number),), run, title, reading and number <= lanes)

    votable = show.votable_places()

    def vote(place: int) -> StageCommand:
        key, run = f"Shift+{lane_letter(place)}", partial(show.vote, place)
        is_first = place in votable[:1]
        return StageCommand((key,), run, "Vote for that lane" if is_first else "", place in votable)

    card = partial(show.switch, Act.CARD)
    return [
        StageCommand(
            ("P",), show.play_rehearsal, "Play the rehearsal", bool(show.rehearsal), show.has_failed
        ),
        StageCommand(
            ("Space", "Ctrl+Return"),
            show.start,
            "Race live" if show.playing else "Race",
            not show.under_way,
            not reading,
        ),
        StageCommand(
            ("Right",), partial(show.step_prompt, 1), f"Next prompt{place}", can_step, not reading
        ),
        StageCommand(("Left",), partial(show.step_prompt, -1), "Previous prompt", can_step, False),
        StageCommand(("T",), type_prompt, "Type a prompt", show.idle, ready or act is Act.STILL),
        scroll("Down", _LINE_SHARE, "Scroll down"),
        scroll("Up", -_LINE_SHARE, "Scroll up"),
        *map(enlarge, range(1, 10)),
        *map(vote, range(MAX_LANES)),
        StageCommand(("=",), partial(show.vote, None), "Tie" if votable else "", bool(votable)),
        StageCommand(("R",), show.reveal, "Reveal the names", show.names_are_hidden, not ready),
        StageCommand(
            ("A",),
            partial(show.switch, Act.READING),
            "Show the lanes" if reading else "Read the answers",
            has_result,
            not ready,
        ),
        StageCommand(
            ("S",),
            card,
            "Show the lanes" if act is Act.CARD else "Show the result",
            has_result,
            not ready,
        ),
        switch("B", "blind", "Show names", "Hide names"),
        switch("C", "countdown", "Skip the countdown", "Count down"),
        switch("L", "booth_loop", "Stop looping", "Loop"),
        StageCommand(("Esc",), show.stop_or_leave, "Stop" if show.under_way else "Leave"),
        # A presenter's remote control sends these two.
        scroll("PgDown", _PAGE_SHARE) if reading else StageCommand(("PgDown",), show.start),
        scroll("PgUp", -_PAGE_SHARE) if reading else StageCommand(("PgUp",), card, "", has_result),
    ]


def hints(commands: list[StageCommand]) -> str:
    named = (each for each in commands if each.title and each.enabled and each.hinted)
    return "       ".join(f"{e.key_name}  {e.title[0].lower()}{e.title[1:]}" for e in named)
