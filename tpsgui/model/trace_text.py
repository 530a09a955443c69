"""Text for the requests of a trace, which recorded their lengths and not their words.

The text is made when a request is sent or shown, and never stored. So the same case must give
the same text in every release.
"""

import hashlib
import math
from functools import lru_cache

from msgspec.structs import replace

from tpsgui.prompts.case import Lengths
from tpsgui.prompts.prompt import FIRST_MESSAGE, Message, Prompt

# With the space before it, each is one token in the common vocabularies.
_WORDS = tuple(
    f" {word}"
    for line in (
        "town road bridge river market school house field garden church station shop farm hill",
        "water stone bread paper glass wood fire rain wind snow morning night summer winter",
        "teacher doctor child friend family people horse bird boat train door window table wall",
        "old new small long quiet green early late open built found made kept sold walked asked",
        "the and near under with after",
    )
    for word in line.split()
)
_TOKENS_AROUND_THE_WORDS = 30
"""The request for an answer, and the marker that keeps caches from helping."""
_WORDS_PER_TOKEN = 0.8  # English has about 0.75, and models tend to fall short


def _words(seed: str, count: int) -> str:
    numbers = hashlib.shake_128(seed.encode()).digest(count)
    return "".join([_WORDS[number % len(_WORDS)] for number in numbers])


@lru_cache(2048)
def _block(block_id: int, tokens: int) -> str:
    return _words(f"block {block_id}", tokens)


def _blocks(lengths: Lengths) -> list[str]:
    count = max(0, lengths.input_tokens - _TOKENS_AROUND_THE_WORDS) // lengths.block_tokens
    return [_block(each, lengths.block_tokens) for each in lengths.block_ids[:count]]


def place_after_blocks(lengths: Lengths, count: int) -> tuple[int, int]:
    """The part and offset in the generated prompt, as `Prompt.with_marker_at` takes them."""
    return FIRST_MESSAGE, len("".join(_blocks(lengths)[:count]).lstrip())


def generated_prompt(settings: Prompt, lengths: Lengths, case_number: int) -> Prompt:
    """The blocks, which other requests may share, make an earlier turn."""
    room, blocks = max(0, lengths.input_tokens - _TOKENS_AROUND_THE_WORDS), _blocks(lengths)
    own = _words(f"case {case_number}", room - len(blocks) * lengths.block_tokens)
    words = math.ceil(lengths.output_tokens * _WORDS_PER_TOKEN)
    request = f"Write a story of at least {words} words about a small town. Do not stop early."
    shared = "".join(blocks).lstrip()
    earlier = (Message("user", shared), Message("assistant", "OK")) if shared else ()
    return replace(settings, text=f"{own}\n\n{request}".lstrip(), earlier=earlier)
