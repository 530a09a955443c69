"""The beginnings of a request that a prompt cache could hold, each as a hash and a size.

Hashes differ between processes, so they are only ever compared, and never saved or sorted by.
"""

from functools import lru_cache
from typing import NamedTuple

from tpsgui.prompts.case import Case, Lengths
from tpsgui.prompts.prompt import FIRST_MESSAGE, SYSTEM, Message, Tool

_SHORTEST_STEP = 512
"""In characters. A long text has a prefix at the first line's end after each step."""
_STEP_SHARE = 16
"""Steps grow to this part of the text before them, which keeps a long text's prefixes few."""


class Prefix(NamedTuple):
    digest: int
    size: int
    """In characters or, for a trace of lengths, in blocks."""
    part: int
    offset: int
    """Where it ends, as `Prompt.with_marker_at` counts. For a trace of lengths, in blocks."""


def prefixes_of(case: Case) -> list[Prefix]:
    """From short to long. The last is the whole request, unless it has only lengths."""
    if case.lengths:
        return _of_blocks(case.lengths)
    prompt = case.prompt
    found = list(_of_opening(prompt.tools, prompt.system)) if prompt.tools or prompt.system else []
    digest, size = found[-1][:2] if found else (0, 0)
    for part, message in enumerate(prompt.messages, FIRST_MESSAGE):
        text = message.text
        if part == FIRST_MESSAGE and len(text) > _SHORTEST_STEP:  # a template, or a document
            found += _within(text, part, digest, size)
        digest = hash((digest, message.role, text, message.calls, message.results, message.images))
        size += _characters(message)
        found.append(Prefix(digest, size, part + 1, 0))
    return found


def _characters(message: Message) -> int:
    size = len(message.text) + 1
    if message.calls or message.results:
        size += sum(len(call.name) + len(call.arguments_json) for call in message.calls)
        size += sum(len(result.text) for result in message.results)
    return size


@lru_cache(16)
def _of_opening(tools: tuple[Tool, ...], system: str) -> tuple[Prefix, ...]:
    digest = hash(tools) if tools else 0
    size = sum(len(tool.name) + len(tool.description) + len(tool.schema_json) for tool in tools)
    found = [Prefix(digest, size, SYSTEM, 0)] if tools else []
    if system:
        found += _within(system, SYSTEM, digest, size)
        found.append(Prefix(hash((digest, system)), size + len(system), FIRST_MESSAGE, 0))
    return tuple(found)


def _within(text: str, part: int, digest: int, size: int) -> list[Prefix]:
    """A system prompt often ends in something of its own, such as the time."""
    found, start = [], 0
    while (
        0
        < (end := text.find("\n", start + max(_SHORTEST_STEP, start // _STEP_SHARE)) + 1)
        < len(text)
    ):
        digest, start = hash((digest, text[start:end])), end
        found.append(Prefix(digest, size + end, part, end))
    return found


def _of_blocks(lengths: Lengths) -> list[Prefix]:
    """The last block may be partial, and is never shared."""
    ids, found, digest, start = lengths.block_ids, [], 1, 0
    while (end := start + max(1, start // _STEP_SHARE)) < len(ids):
        digest, start = hash((digest, ids[start:end])), end
        found.append(Prefix(digest, end, FIRST_MESSAGE, end))
    return found
