"""Where prompts come from: presets, files, and the conversation so far."""

import functools
import math
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import Continuation
from tpsgui.measure.timeline import Message, Prompt, Timeline
from tpsgui.model.round import Round
from tpsgui.prompts.prompt import VendorState
from tpsgui.protocols.conversation import check_conversation, images_in
from tpsgui.protocols.features import sampling_of
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MAX_STEPS, MB
from tpsgui.system.paths import resource
from tpsgui.text.phrases import counted


def check_prompt_kept(record: Round) -> None:
    if record.run.private:
        raise UserError("This run was saved in private mode, so its prompt was not kept.")


def check_prompt(prompt: Prompt) -> None:
    if not (prompt.text.strip() or prompt.images or prompt.results):
        raise UserError("The prompt is empty.")
    try:
        size_bytes = len(
            "".join([prompt.all_text(), *(t.result or "" for t in prompt.tools)]).encode()
        )
    except UnicodeEncodeError:
        raise UserError("The prompt is not valid UTF-8 text.") from None
    if size_bytes > MAX_PROMPT_BYTES:
        raise UserError(f"The prompt is over the {MAX_PROMPT_BYTES // MB} MB limit.")
    if prompt.max_tokens is not None and not 1 <= prompt.max_tokens <= 10**9:
        raise UserError("The token limit must be between 1 and a billion.")
    if prompt.temperature is not None and not 0 <= prompt.temperature < math.inf:
        raise UserError("The temperature must be 0 or more.")
    if not 0 <= prompt.max_steps <= MAX_STEPS:
        raise UserError(f"The limit of steps must be between 1 and {MAX_STEPS}.")
    check_conversation(prompt)


def request_summary(prompt: Prompt) -> str:
    """What a request holds besides its last text, system prompt, token limit and temperature."""
    counts = {
        "earlier turn": len(prompt.earlier),
        "tool result": len(prompt.results),
        "tool": len(prompt.tools),
        "image": len(images_in(prompt)),
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if prompt.answer_schema:
        parts.append("a JSON answer")
    return ", ".join([*parts, *sampling_of(prompt)])


def without_images(prompt: Prompt) -> Prompt:
    """For the settings file, which is rewritten as the user types. A mark shows where each was."""
    return prompt.with_messages(
        tuple(
            replace(turn, images=(), text=f"{turn.text}\n[image not kept]".lstrip("\n"))
            if turn.images
            else turn
            for turn in prompt.messages
        )
    )


@functools.cache
def preset_prompts() -> dict[str, str]:
    return msgspec.toml.decode(resource("prompts.toml").read_bytes(), type=dict[str, str])


def read_prompt(path: Path, most_bytes: int = MAX_PROMPT_BYTES) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(most_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as plain text in UTF-8.")
    if len(text.encode()) > most_bytes:
        raise UserError(f"{path.name} is over the {most_bytes // MB} MB limit for a prompt.")
    if not text.strip():
        raise UserError(f"{path.name} is empty.")
    return text.strip("\n")


def _state_of(timeline: Timeline) -> VendorState | None:
    """What the vendor wants back with an answer. That of tool calls goes only with the calls."""
    kept = [
        each for each in timeline.events if isinstance(each, Continuation) and not each.call_ids
    ]
    return (
        VendorState(timeline.protocol, timeline.lane.model, kept[-1].state_json) if kept else None
    )


def following_up(lane: LaneProgress, prompt: Prompt) -> Prompt:
    """The prompt as the next turn of this lane's conversation. A turn that failed is left out."""
    before, answer = lane.timeline.prompt, lane.timeline.texts()[1].strip()
    if lane.tally.succeeded and answer:
        earlier = (*before.messages, Message("assistant", answer, state=_state_of(lane.timeline)))
    else:
        before = lane.timeline.first_step.prompt
        # The calls that end the earlier turns still need their results.
        earlier = before.earlier
        if before.results:
            earlier += (Message("user", "", results=before.results),)
    sent = {image for turn in earlier for image in turn.images}
    images = tuple(image for image in prompt.images if image not in sent)
    return replace(prompt, earlier=earlier, images=images, results=())


def shared_prompt(record: Round) -> Prompt:
    """The race's own prompt, without what single lanes had of their own."""
    lanes = [replace(each, prompt=each.first_step.given_prompt) for each in record.lanes]
    first = lanes[0].prompt
    return replace(
        first,
        max_tokens=next((t.prompt.max_tokens for t in lanes if t.lane.max_tokens is None), None),
        temperature=next((t.prompt.temperature for t in lanes if t.lane.temperature is None), None),
        earlier=first.earlier if all(t.prompt.earlier == first.earlier for t in lanes) else (),
    )
