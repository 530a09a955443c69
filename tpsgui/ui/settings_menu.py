"""The Settings menu."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import ask_text
from tpsgui.ui.kit.menus import add_action

_THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def add_switch(menu: QMenu, context: Context, setting: str, title: str) -> None:
    is_on = getattr(context.settings, setting)
    add_action(menu, title, partial(context.change, **{setting: not is_on}), checked=is_on)


async def _ask_location(parent: QWidget, context: Context) -> None:
    question = (
        "Where do you measure from? Results are saved with this label, such as London office."
    )
    location = await ask_text(parent, "Location", question, context.settings.location)
    if location is not None:
        context.change(location=location)


def fill_settings_menu(parent: QWidget, context: Context, menu: QMenu) -> None:
    settings = context.settings
    for choice, title in _THEMES.items():
        add_action(
            menu, title, partial(context.change, theme=choice), checked=settings.theme == choice
        )
    menu.addSeparator()
    add_switch(menu, context, "reduced_motion", "Reduce motion")
    menu.addSeparator()
    add_switch(menu, context, "private", "Private mode: save no prompts or replies")
    location = f"Location: {settings.location[:40]}…" if settings.location else "Location…"
    add_action(menu, location, lambda: context.spawn(_ask_location(parent, context)))
