"""The request editor: its parts in a list, and the chosen one beside it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import msgspec
from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QComboBox, QListWidget, QScrollArea, QWidget

from tpsgui.prompts.prompt import NO_PARAMETERS, AnswerSchema, Message, Prompt, Tool
from tpsgui.protocols.conversation import check_conversation, check_images, images_in, schema_object
from tpsgui.protocols.features import SAMPLING_SETTINGS, sampling_of
from tpsgui.system.errors import UserError
from tpsgui.system.limits import DEFAULT_STEPS, MAX_STEPS
from tpsgui.text.phrases import counted, printable
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, choose_file
from tpsgui.ui.kit.inputs import spin_box
from tpsgui.ui.kit.layouts import STRETCH, Part, boxed, column, form, row, size_on_screen
from tpsgui.ui.kit.widgets import button, label, show_message
from tpsgui.ui.race.request.fields import json_box, line, switch, text_box, titled
from tpsgui.ui.race.request.images import IMAGE_LIMITS, pixmap_of, read_image

_Entry = tuple[Literal["system", "turn", "tool", "schema", "settings"], int]
_CHOICES = {"": "Not set", "auto": "The model decides", "required": "Some tool", "none": "No tool"}
_SETTING_TYPES: dict[str, tuple[Any, str]] = {
    "top_k": (int, "a whole number"),
    "seed": (int, "a whole number"),
    "stop": (tuple[str, ...], "a list of texts"),
}


def _turn_title(turn: Message) -> str:
    parts = (
        counted(len(turn.results), "tool result") if turn.results else "",
        " ".join(turn.text[:80].split()),
        *(f"→ {call.name}" for call in turn.calls),
        counted(len(turn.images), "image") if turn.images else "",
    )
    return f"{turn.role.capitalize()}: {' · '.join(filter(None, parts)) or 'empty'}"


def _replaced(items: tuple[Any, ...], index: int, **fields: Any) -> tuple[Any, ...]:
    return (*items[:index], replace(items[index], **fields), *items[index + 1 :])


class RequestEditor(Dialog):
    def __init__(self, parent: QWidget, context: Context, prompt: Prompt) -> None:
        super().__init__(parent, "Edit the request", "Done")
        self.prompt, self._context = prompt, context
        self._entries: list[_Entry] = []
        self._typed_settings: dict[str, str] = {}
        self.parts = QListWidget()
        self.parts.setAccessibleName("Parts of the request")
        self.parts.setProperty("role", "boxed")
        self.parts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.parts.currentRowChanged.connect(self._show_page)
        self.page = QScrollArea(widgetResizable=True)
        self.add_turn_button = button(
            "+ Turn", self._add_turns, tip="A reply, and the next question"
        )
        self.add_tool_button = button("+ Tool", self._add_tool)
        self.remove_button = button("Remove", self._remove, "quiet")
        buttons = row(self.add_turn_button, self.add_tool_button, STRETCH, self.remove_button)
        side = boxed(column(self.parts, buttons))
        side.setFixedWidth(290)
        self.steps = spin_box(prompt.max_steps or DEFAULT_STEPS, 1, MAX_STEPS, " steps")
        self.steps.setAccessibleName("Limit of steps")
        self.steps.valueChanged.connect(self._set_steps)
        self.agent = switch(
            "Race as an agent: send tool results back until each lane answers, in at most",
            bool(prompt.max_steps),
            self._set_steps,
        )
        self._agent_row = boxed(row(self.agent, self.steps, STRETCH))
        intro = "One request for all lanes, each in its own protocol. tpsgui never runs a tool."
        self.lay_out(label(intro, "muted"), row(side, self.page, gap=16), self._agent_row)
        self.resize(size_on_screen(self, QSize(940, 620)))
        self._list(("tool", 0) if prompt.tools else ("turn", len(prompt.earlier)))

    def check(self) -> None:
        prompt = self.prompt
        for tool in prompt.tools:
            if not tool.name.strip():
                raise UserError("A tool has no name.")
        schemas = {f"The parameters of {tool.name}": tool.schema_json for tool in prompt.tools}
        if prompt.answer_schema and prompt.answer_schema.schema_json:
            schemas["The answer's schema"] = prompt.answer_schema.schema_json
        for place, schema in schemas.items():
            try:
                schema_object(schema)
            except UserError as error:
                raise UserError(f"{place}: {error}") from None
        for number, turn in enumerate(prompt.earlier, start=1):
            if not (turn.text.strip() or turn.calls or turn.results or turn.images):
                raise UserError(f"Turn {number} is empty. Write it, or remove it.")
        check_conversation(prompt)
        for name, text in self._typed_settings.items():
            self.prompt = replace(self.prompt, **{name: _setting(name, text)})

    def _titles(self) -> dict[_Entry, str]:
        prompt = self.prompt
        system = " ".join(prompt.system[:80].split()) or "none"
        titles: dict[_Entry, str] = {("system", 0): f"System: {system}"}
        for index, turn in enumerate(prompt.messages):
            titles["turn", index] = _turn_title(turn)
        for index, tool in enumerate(prompt.tools):
            titles["tool", index] = f"Tool: {tool.name}" + ("" if tool.result is None else "  ✓")
        titles["schema", 0] = f"Answer format: {'JSON' if prompt.answer_schema else 'text'}"
        titles["settings", 0] = "Other settings"
        return {entry: printable(title) for entry, title in titles.items()}

    def _list(self, chosen: _Entry) -> None:
        titles = self._titles()
        self.parts.setCurrentRow(-1)
        self.parts.clear()
        self._entries = list(titles)
        self.parts.addItems(list(titles.values()))
        self.parts.setCurrentRow(self._entries.index(chosen))
        self._agent_row.setVisible(bool(self.prompt.tools))

    def _change(self, **fields: Any) -> None:
        """For edits that add and remove no part."""
        self.prompt = replace(self.prompt, **fields)
        at = self.parts.currentRow()
        self.parts.item(at).setText(self._titles()[self._entries[at]])

    def _set_steps(self, *_: object) -> None:
        is_agent = self.agent.isChecked() and bool(self.prompt.tools)
        self.prompt = replace(self.prompt, max_steps=self.steps.value() * is_agent)

    def _show_page(self, at: int) -> None:
        if not 0 <= at < len(self._entries):
            return
        kind, index = self._entries[at]
        pages: dict[str, Callable[[], list[Part]]] = {
            "system": self._system_page,
            "turn": partial(self._turn_page, index),
            "tool": partial(self._tool_page, index),
            "schema": self._schema_page,
            "settings": self._settings_page,
        }
        if old := self.page.takeWidget():
            old.deleteLater()  # one of its own buttons may be at work
        self.page.setWidget(boxed(column(*pages[kind](), gap=10)))
        self.remove_button.setEnabled(
            kind == "tool" or (kind == "turn" and bool(self.prompt.earlier))
        )

    def _system_page(self) -> list[Part]:
        hint, text = "Standing instructions for every lane", self.prompt.system
        return [titled(text_box("System prompt", text, hint, lambda t: self._change(system=t)))]

    def _change_turn(self, index: int, **fields: Any) -> None:
        self.prompt = self.prompt.with_messages(_replaced(self.prompt.messages, index, **fields))
        self._change()

    def _change_in_turn(self, index: int, group: str, at: int, name: str, text: str) -> None:
        items = getattr(self.prompt.messages[index], group)
        self._change_turn(index, **{group: _replaced(items, at, **{name: text})})

    def _turn_page(self, index: int) -> list[Part]:
        turn = self.prompt.messages[index]
        names = {call.id: call.name for each in self.prompt.earlier for call in each.calls}
        parts: list[Part] = []
        for at, result in enumerate(turn.results):
            edit = partial(self._change_in_turn, index, "results", at, "text")
            title = f"Result of {names.get(result.call_id, result.call_id)}"
            parts.append(titled(text_box(title, result.text, "", edit)))
        title = f"What the {turn.role} says"
        parts.append(
            titled(text_box(title, turn.text, "", lambda t: self._change_turn(index, text=t)))
        )
        for at, call in enumerate(turn.calls):
            edit = partial(self._change_in_turn, index, "calls", at, "arguments_json")
            parts.append(titled(json_box(f"Call to {call.name}", call.arguments_json, "", edit)))
        if turn.role == "assistant":
            return parts
        thumbnails = []
        for at, image in enumerate(turn.images):
            thumbnail = button("✕", partial(self._remove_image, index, at), tip="Remove this image")
            thumbnail.setAccessibleName(f"Remove image {at + 1}")
            thumbnail.setIcon(QIcon(pixmap_of(image)))
            thumbnail.setIconSize(QSize(96, 64))
            thumbnails.append(thumbnail)
        parts += (row(*thumbnails[at : at + 4], STRETCH) for at in range(0, len(thumbnails), 4))
        add = button("+ Image…", lambda: self._context.spawn(self._add_image(index)))
        return [*parts, row(add, label(IMAGE_LIMITS, "muted"), STRETCH)]

    def _tool_page(self, index: int) -> list[Part]:
        tool = self.prompt.tools[index]

        def change(**fields: Any) -> None:
            self._change(tools=_replaced(self.prompt.tools, index, **fields))

        def set_result(text: str) -> None:
            change(result=text or None)
            if text:
                self.agent.setChecked(True)

        name = line("Name", tool.name, lambda t: change(name=t))
        strict = switch("Strict", tool.strict, lambda is_on: change(strict=is_on))
        description = text_box("Description", tool.description, "", lambda t: change(description=t))
        description.setMaximumHeight(58)
        schema = json_box(
            "Parameters, as a JSON schema",
            tool.schema_json,
            "No parameters",
            lambda t: change(schema_json=t.strip() or NO_PARAMETERS),
        )
        hint = "Leave this empty to type a result each time a lane calls the tool"
        result = text_box("Fixed result, for an agent", tool.result or "", hint, set_result)
        result.setMaximumHeight(84)
        return [
            row(label("Name", "muted"), name, strict),
            *map(titled, (description, schema, result)),
        ]

    def _schema_page(self) -> list[Part]:
        given = self.prompt.answer_schema

        def change(*_: object) -> None:
            text = box.toPlainText().strip()
            schema = replace(given or AnswerSchema(), schema_json=text)
            self._change(answer_schema=schema if wanted.isChecked() else None)
            box.setEnabled(wanted.isChecked())

        wanted = switch("The answer must be JSON", bool(given), change)
        hint = "Leave this empty to allow any JSON object"
        box = json_box("JSON schema", given.schema_json if given else "", hint, change)
        box.setEnabled(bool(given))
        return [wanted, titled(box)]

    def _settings_page(self) -> list[Part]:
        prompt, fields = self.prompt, dict[str, QWidget]()
        if prompt.tools:
            choices = [(each, "") for each in _CHOICES] + [("", t.name) for t in prompt.tools]
            fields["Must call"] = box = QComboBox()
            box.addItems([printable(name) or _CHOICES[choice] for choice, name in choices])
            now = ("", prompt.required_tool) if prompt.required_tool else (prompt.tool_choice, "")
            box.setCurrentIndex(choices.index(now) if now in choices else -1)
            box.currentIndexChanged.connect(
                lambda at: self._change(tool_choice=choices[at][0], required_tool=choices[at][1])
            )
            fields[""] = switch(
                "One reply may call several tools",
                prompt.parallel_calls,
                lambda is_on: self._change(parallel_calls=is_on),
            )
        shown = {name: json.dumps(value) for name, value in sampling_of(prompt).items()}
        for name in SAMPLING_SETTINGS:
            text = self._typed_settings.get(name, shown.get(name, ""))
            hint = 'not set; write it as ["END"]' if name == "stop" else "not set"
            fields[name] = line(name, text, partial(self._typed_settings.__setitem__, name), hint)
        return [form(fields), STRETCH]

    def _add_turns(self) -> None:
        turns = (*self.prompt.messages, Message("assistant", ""), Message("user", ""))
        self.prompt = self.prompt.with_messages(turns)
        self._list(("turn", len(turns) - 2))

    def _add_tool(self) -> None:
        tools = (*self.prompt.tools, Tool(f"tool_{len(self.prompt.tools) + 1}"))
        self.prompt = replace(self.prompt, tools=tools)
        self._set_steps()
        self._list(("tool", len(tools) - 1))

    def _remove(self) -> None:
        (kind, index), prompt = self._entries[self.parts.currentRow()], self.prompt
        if kind == "tool":
            tools = prompt.tools[:index] + prompt.tools[index + 1 :]
            required = (
                prompt.required_tool if prompt.required_tool in [t.name for t in tools] else ""
            )
            choice = prompt.tool_choice if tools else ""
            self.prompt = replace(prompt, tools=tools, required_tool=required, tool_choice=choice)
            self._set_steps()
        else:  # turns go in pairs, so that calls keep their results and the user speaks last
            turns = prompt.messages
            first = index - 1 if index and turns[index].role == "user" else index
            self.prompt = prompt.with_messages(turns[:first] + turns[first + 2 :] or turns[:1])
        self._list(("turn", len(self.prompt.earlier)))

    async def _add_image(self, index: int) -> None:
        if path := await choose_file(
            self, "Add an image", "Images (*.png *.jpg *.jpeg *.gif *.webp)"
        ):
            try:
                check_images([*images_in(self.prompt), image := read_image(path)])
            except UserError as error:
                show_message(self.problem, str(error), "danger")
            else:
                self._change_turn(index, images=(*self.prompt.messages[index].images, image))
                self._show_page(self.parts.currentRow())

    def _remove_image(self, index: int, at: int) -> None:
        images = self.prompt.messages[index].images
        self._change_turn(index, images=images[:at] + images[at + 1 :])
        self._show_page(self.parts.currentRow())


def _setting(name: str, text: str) -> Any:
    if not text.strip():
        return () if name == "stop" else None
    kind, description = _SETTING_TYPES.get(name, (float, "a number"))
    try:
        return msgspec.json.decode(text, type=kind)
    except ValueError:
        raise UserError(f"{name} must be {description}.") from None
