"""Taking a pasted request or image into the prompt bar, and telling what will become of it."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from tpsgui.cases.pasted import looks_like_request, read_request
from tpsgui.measure.timeline import Lane
from tpsgui.model.names import timeline_names
from tpsgui.prompts.prompt import Image, Prompt
from tpsgui.protocols.conversation import check_images, images_in
from tpsgui.run.agent import example_agent
from tpsgui.run.pasted_endpoint import PastedEndpoint, endpoint_of
from tpsgui.run.prompts import read_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_FILE_BYTES
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import listed
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, confirm
from tpsgui.ui.kit.menus import native_keys
from tpsgui.ui.kit.widgets import show_message
from tpsgui.ui.race.prompt_bar import PromptBar
from tpsgui.ui.race.request.editor import RequestEditor
from tpsgui.ui.race.request.images import is_image_file, pasted_image, read_image
from tpsgui.ui.race.request.pasting import AS_TEXT_KEYS
from tpsgui.ui.race.session import Session


class RequestActions:
    def __init__(
        self,
        screen: QWidget,
        context: Context,
        bar: PromptBar,
        session: Session,
        add_lane: Callable[[Lane], None],
    ) -> None:
        self._screen, self._context, self._bar = screen, context, bar
        self._session, self._add_lane = session, add_lane
        self._endpoint: PastedEndpoint | None = None
        self._paste_note = ""
        editor, told = bar.editor, self._telling_of_faults
        editor.request_pasted.connect(lambda text: told(lambda: self._paste(text)))
        editor.image_pasted.connect(lambda data: told(lambda: self._attach(pasted_image(data))))
        editor.file_dropped.connect(lambda path: told(lambda: self.load(path)))
        bar.request_replaced.connect(self._forget_paste)
        bar.editor_wanted.connect(lambda: context.spawn(self._edit()))
        bar.example_wanted.connect(lambda: bar.set_prompt(example_agent()))
        bar.endpoint_button.clicked.connect(lambda: context.spawn(self._add_endpoint()))

    def load(self, path: Path) -> None:
        """An image, a request or a prompt."""
        if is_image_file(path):
            self._attach(read_image(path))
        elif looks_like_request(text := read_prompt(path, MAX_PROMPT_FILE_BYTES)):
            self._take(text)
        else:
            self._bar.editor.set_text(read_prompt(path))

    def show_notes(self) -> None:
        """Says, before the race is started, which lanes would refuse the request."""
        bar, prompt = self._bar, self._bar.prompt()
        letters: dict[str, list[str]] = defaultdict(list)
        names = timeline_names([lane.timeline for lane in self._session.progress])
        for index, lane in enumerate(() if prompt.is_plain else self._session.lanes):
            if parts := self._context.racer.cannot_carry(lane, prompt):
                letters[" or ".join(parts)].append(f"{lane_letter(index)} ({names[index]})")
        refusals = [
            f"Lane{'s' if who[1:] else ''} {listed(who)} cannot carry {what}."
            for what, who in letters.items()
        ]
        advice = ["Nothing is sent until you edit the request or the line-up."]
        show_message(bar.refusal, " ".join(refusals + advice) if refusals else "", "danger")
        show_message(bar.paste_note, self._paste_note, "muted")
        endpoint = self._endpoint
        bar.show_request(
            endpoint.host if endpoint and endpoint.lane not in self._session.lanes else ""
        )

    def _telling_of_faults(self, work: Callable[[], None]) -> None:
        try:
            work()
        except UserError as error:
            self._context.message.emit(str(error))

    def _paste(self, text: str) -> None:
        try:
            self._take(text)
        except UserError as error:
            keys = native_keys(AS_TEXT_KEYS)
            raise UserError(f"{error} To paste it as plain text, press {keys}.") from None

    def _take(self, text: str) -> None:
        pasted, racer = read_request(text), self._context.racer
        self._bar.set_prompt(pasted.prompt)
        with suppress(UserError):  # an address that no lane can have is not offered
            self._endpoint = endpoint_of(pasted, racer.catalog, racer.keys)
        notes = ["The key was taken out."] if pasted.key else []
        notes += [f"Not carried over: {'; '.join(pasted.left_out)}."] if pasted.left_out else []
        self._paste_note = " ".join(notes)
        self.show_notes()

    def _forget_paste(self) -> None:
        self._endpoint, self._paste_note = None, ""
        self.show_notes()

    def _attach(self, image: Image) -> None:
        prompt = self._bar.prompt()
        check_images([*images_in(prompt), image])
        self._change(replace(prompt, images=(*prompt.images, image)))

    def _change(self, prompt: Prompt) -> None:
        """It is still the request that was pasted, so what was said of that stays."""
        kept = self._endpoint, self._paste_note
        self._bar.set_prompt(prompt)
        self._endpoint, self._paste_note = kept
        self.show_notes()

    async def _edit(self) -> None:
        dialog = RequestEditor(self._screen, self._context, self._bar.prompt())
        if await accepted(dialog):
            self._change(dialog.prompt)

    async def _add_endpoint(self) -> None:
        if (endpoint := self._endpoint) is None:
            return
        context, racer = self._context, self._context.racer
        if endpoint.provider:
            question = (
                f"The pasted key will be kept in the system keyring, and sent only to "
                f"{endpoint.host}. The Providers screen can remove it."
            )
            if not await confirm(self._screen, f"Add {endpoint.host}", question, "Save and add"):
                return
            if not await in_background(lambda: endpoint.save_key(racer.catalog, racer.keys)):
                context.message.emit(
                    "No system keyring took the key. It works until tpsgui closes."
                )
        self._endpoint = None
        self._add_lane(endpoint.lane)
