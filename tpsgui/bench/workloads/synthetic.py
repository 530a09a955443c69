"""Readable prompts of a given length: notes from a made-up town, then something to write."""

import math
import random

from tpsgui.measure.counting import CountTokens

TOPICS = ("trade", "travel", "weather", "farming", "schools", "music", "building", "food")

_WORDS_PER_TOKEN = 0.8  # English has about 0.75, and models tend to fall short
_WHEN = (
    *("On Monday", "In early spring", "After the storm", "Before dawn", "Late in the autumn"),
    *("During the fair", "That winter", "A week later", "At noon", "By the end of May"),
)
_WHO = (
    *("the harbour master", "a young teacher", "the town council", "an old carpenter"),
    *("the baker", "a visiting engineer", "the librarian", "two farmers", "the night nurse"),
)
_DID = (
    *("inspected", "measured", "repaired", "sketched", "asked about", "paid for", "wrote about"),
    *("argued over", "photographed", "made plans for", "cleaned"),
)
_WHAT = (
    *("the stone bridge", "the northern road", "a flooded cellar", "the market hall"),
    *("the school roof", "the new ferry", "an empty barn", "the station clock", "the mill wheel"),
)
_WHY = (
    *("because prices had risen", "while the river was low", "although money was short"),
    *("so that work could begin", "before the visitors arrived", "as the mayor had promised"),
    *("and nobody objected", "with help from the neighbours", "for the third time that year"),
)
_SHORT_SENTENCES = (
    *(" Good.", " Work continued.", " All was well.", " The day went well."),
    *(" The rest can wait a day.", " The town was quiet again."),
)


def synthetic_prompt(tokens: int, answer_tokens: int, topic: str, count: CountTokens) -> str:
    """The same arguments give the same text. It is longer than asked only if no request fits."""
    words = math.ceil(answer_tokens * _WORDS_PER_TOKEN)
    heading = "Here are some notes from a small town."
    request = (
        f"Write an essay of at least {words} words about {topic} in this town. "
        "Invent details freely, and do not stop early."
    )
    if count(f"{heading}\n\n{request}") + 2 > tokens:
        heading, request = "Be thorough.", f"Write at least {words} words about {topic}."
    room = tokens - count(f"{heading}\n\n{request}")
    if room < 0:
        return request
    chance = random.Random(f"{topic} {tokens}")
    paragraphs = []
    while True:
        paragraph = "".join(_sentence(chance) for _ in range(6)).lstrip() + "\n\n"
        if (size := count(paragraph)) + 2 > room:
            break
        paragraphs.append(paragraph)
        room -= size
    return f"{heading}{_filling(room, chance, count)}\n\n{''.join(paragraphs)}{request}"


def _sentence(chance: random.Random) -> str:
    return " {}, {} {} {} {}.".format(*map(chance.choice, (_WHEN, _WHO, _DID, _WHAT, _WHY)))


def _filling(room: int, chance: random.Random, count: CountTokens) -> str:
    """No sentence is one token long, so none may leave just one."""
    text = ""
    while fitting := [
        each
        for each in (_sentence(chance), *_SHORT_SENTENCES)
        if count(each) == room or count(each) + 2 <= room
    ]:
        text += (longest := max(fitting, key=count))
        room -= count(longest)
    return text
