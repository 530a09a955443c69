"""The theme, unit and answer length last chosen in the window, which exports follow."""

from tpsgui.store.settings import Settings, settings_file
from tpsgui.system.errors import UserError


def window_choices() -> Settings:
    try:
        return settings_file(lambda _: None).load()
    except UserError:  # an export can do without them
        return Settings()
