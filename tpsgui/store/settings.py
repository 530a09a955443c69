"""`settings.json`: the line-up, the prompt and the user's preferences."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

import msgspec

from tpsgui.measure.figures import Unit
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.model.plan import PlanLane
from tpsgui.racing.standings import DEFAULT_ANSWER_TOKENS
from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.limits import MAX_LANES
from tpsgui.system.paths import config_dir

MOST_ANSWER_TOKENS = 100_000

ThemeChoice = Literal["system", "light", "dark"]
Shape = Literal["wide", "square", "tall"]
Lanes = Annotated[list[Lane], msgspec.Meta(max_length=MAX_LANES)]


class Show(msgspec.Struct):
    """What makes a line-up a show: its prompts, and the settings to present them with."""

    prompts: Annotated[list[Prompt], msgspec.Meta(min_length=1)]
    unit: Unit = "standard_tokens"
    answer_tokens: Annotated[int, msgspec.Meta(ge=1, le=MOST_ANSWER_TOKENS)] = DEFAULT_ANSWER_TOKENS
    countdown: bool = True
    blind: bool = False
    booth_loop: bool = False


class LineUp(msgspec.Struct, omit_defaults=True):
    lanes: Lanes
    one_at_a_time: bool = False
    show: Show | None = None


class Settings(Versioned):
    lanes: Lanes = msgspec.field(default_factory=list)
    lane_colours: list[int] = msgspec.field(default_factory=list)
    """For each of `lanes`, its number among the theme's colours."""
    line_ups: dict[str, LineUp] = msgspec.field(default_factory=dict)
    one_at_a_time: bool = False
    prompt: Prompt | None = None
    saved_prompts: dict[str, Prompt] = msgspec.field(default_factory=dict)
    timeout_s: Annotated[float, msgspec.Meta(gt=0)] = 300.0
    unit: Unit = "standard_tokens"
    unit_chosen: bool = False
    answer_tokens: Annotated[int, msgspec.Meta(ge=1, le=MOST_ANSWER_TOKENS)] = DEFAULT_ANSWER_TOKENS
    theme: ThemeChoice = "system"
    reduced_motion: bool = False
    location: str = ""
    private: bool = False
    retention_notice_seen: bool = False
    reviewer_id: str = ""
    """Random. It tells this user's votes from other reviewers' when they are merged."""
    scheduled_benchmark: str = ""
    """The id of a schedule that the window was running, to take up again at its next start."""
    geometry: bytes = b""
    countdown: bool = True
    blind: bool = False
    booth_loop: bool = False
    stage_screen: str = ""
    """The name of the screen that the stage fills. Empty is the window's own."""
    rehearsals: dict[str, str] = msgspec.field(default_factory=dict)
    """By a hash of a line-up and a prompt, the id of the race to fall back on."""
    shape: Shape = "wide"
    logo: str = ""
    """The path of an image for the stage and for pictures."""

    def __post_init__(self) -> None:
        # Files without `unit_chosen` hold "tokens" as their default, whether or not it was wanted.
        if self.unit == "tokens" and not self.unit_chosen:
            self.unit = "standard_tokens"

    def colours_for(self, plan_lanes: Iterable[PlanLane]) -> list[int]:
        """A benchmark of the line-up's lanes has the colours that they race in. Else empty."""
        same = [each.lane for each in plan_lanes] == [lane.spec for lane in self.lanes]
        return self.lane_colours if same else []


def settings_file(notify: Callable[[str], None]) -> JsonFile[Settings]:
    def tell(damage: str) -> None:
        notify(f"{damage} All settings are at their defaults, so private mode is off.")

    return JsonFile(config_dir() / "settings.json", Settings, tell)
