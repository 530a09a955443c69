"""The user's own prompts, at the end of the Prompts menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from tpsgui.measure.masked import masked_prompt
from tpsgui.model.round import race_name
from tpsgui.run.prompts import check_prompt
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.phrases import shortened
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import ask_text, confirm
from tpsgui.ui.kit.menus import add_action
from tpsgui.ui.race.prompt_bar import PromptBar


def add_saved_prompts(menu: QMenu, context: Context, bar: PromptBar) -> None:
    saved = context.settings.saved_prompts
    names = sorted(saved, key=str.casefold)
    menu.addSeparator()
    for name in names:
        add_action(menu, name, partial(bar.use_prompt, saved[name]))
    add_action(menu, "Save this prompt…", lambda: context.spawn(_save(context, bar)))
    if names:
        deleting = menu.addMenu("Delete a saved prompt")
        for name in names:
            add_action(deleting, name, partial(_start_deleting, context, bar, name))


async def _save(context: Context, bar: PromptBar) -> None:
    check_prompt(bar.prompt())
    prompt = masked_prompt(bar.prompt(), SecretFinder(context.keys_in_prompt))
    question = "Name of the prompt"
    if context.settings.private:
        question += ". Its text is written to disk, although private mode is on."
    name = await ask_text(bar, "Save this prompt", question, shortened(race_name(prompt), 40))
    if name and (
        name not in context.settings.saved_prompts
        or await confirm(bar, f"Replace {name}?", "A prompt of that name is saved.", "Replace")
    ):
        context.change(saved_prompts=context.settings.saved_prompts | {name: prompt})
        context.news.emit("Saved. It is in the Prompts menu.")


def _start_deleting(context: Context, bar: PromptBar, name: str) -> None:
    async def delete() -> None:
        if await confirm(bar, f"Delete {name}?", "This cannot be undone.", "Delete"):
            saved = context.settings.saved_prompts
            context.change(saved_prompts={each: saved[each] for each in saved if each != name})

    context.spawn(delete())
