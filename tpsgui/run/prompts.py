"""Where prompts come from: presets, files, and the conversation so far."""

import functools
import math
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import LaneProgress
from tpsgui.measure.timeline import Message, Prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MB
from tpsgui.system.paths import resource


def check_prompt_kept(record: RaceRecord) -> None:
    if record.private:
        raise UserError("This run was saved in private mode, so its prompt was not kept.")


def check_prompt(prompt: Prompt) -> None:
    if not (prompt.text.strip() or prompt.images or prompt.results):
        raise UserError("The prompt is empty.")
    try:
        size_bytes = len(prompt.all_text().encode())
    except UnicodeEncodeError:
        raise UserError("The prompt is not valid UTF-8 text.") from None
    if size_bytes > MAX_PROMPT_BYTES:
        raise UserError(f"The prompt is over the {MAX_PROMPT_BYTES // MB} MB limit.")
    if prompt.max_tokens is not None and not 1 <= prompt.max_tokens <= 10**9:
        raise UserError("The token limit must be between 1 and a billion.")
    if prompt.temperature is not None and not 0 <= prompt.temperature < math.inf:
        raise UserError("The temperature must be 0 or more.")


@functools.cache
def preset_prompts() -> dict[str, str]:
    return msgspec.toml.decode(resource("prompts.toml").read_bytes(), type=dict[str, str])


def read_prompt(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_PROMPT_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as plain text in UTF-8.")
    if len(text.encode()) > MAX_PROMPT_BYTES:
        raise UserError(f"{path.name} is over the {MAX_PROMPT_BYTES // MB} MB limit for a prompt.")
    if not text.strip():
        raise UserError(f"{path.name} is empty.")
    return text.strip("\n")


def following_up(lane: LaneProgress, prompt: Prompt) -> Prompt:
    """The prompt as the next turn of this lane's conversation. A turn that failed is left out."""
    before, answer = lane.timeline.prompt, lane.timeline.texts()[1].strip()
    if not (lane.tally.succeeded and answer):
        return replace(prompt, earlier=before.earlier)
    return replace(prompt, earlier=(*before.messages, Message("assistant", answer)))


def shared_prompt(record: RaceRecord) -> Prompt:
    """The race's own prompt, without what single lanes had of their own."""
    lanes = [replace(each, prompt=each.typed_prompt or each.prompt) for each in record.lanes]
    return replace(
        lanes[0].prompt,
        max_tokens=next((t.prompt.max_tokens for t in lanes if t.lane.max_tokens is None), None),
        temperature=next((t.prompt.temperature for t in lanes if t.lane.temperature is None), None),
        earlier=(),
    )
