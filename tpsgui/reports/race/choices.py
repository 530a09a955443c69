"""How a race's pictures look: each export's options, and the choices last made in the window."""

import msgspec

from tpsgui.store.settings import Settings, Shape, settings_file
from tpsgui.system.errors import UserError

SHAPES: dict[Shape, tuple[int, int]] = {
    "wide": (1920, 1080),
    "square": (1080, 1080),
    "tall": (1080, 1920),
}


class PictureOptions(msgspec.Struct, frozen=True):
    shape: Shape = "wide"
    logo: str = ""
    """The path of an image file."""
    hide_rivals: bool = False
    named_lane: int | None = None
    """The lane that keeps its name when rivals are hidden. None is the winner."""
    colours: tuple[int, ...] = ()
    """Each lane's number among the theme's colours."""


def window_choices() -> Settings:
    try:
        return settings_file(lambda _: None).load()
    except UserError:  # an export can do without them
        return Settings()
