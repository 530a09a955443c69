"""Telling reasoning from answer when both come as content, divided by tags such as `<think>`."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from tpsgui.measure.events import Event, Text, WasReasoning

_OPEN, _CLOSE = "<think>", "</think>"
_TAGS = {
    _OPEN: _CLOSE,
    **{
        f"<{name}>": f"</{name}>"
        for name in ("thinking", "thought", "reasoning", "seed:think", "mm:think")
    },
    "[THINK]": "[/THINK]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
}
_ALL_TAGS = (*_TAGS, *_TAGS.values())
_ANY_OPENING, _ANY_CLOSING = ("|".join(map(re.escape, tags)) for tags in (_TAGS, _TAGS.values()))
_TAG_AT_AN_END = re.compile(rf"\A\s*(?:{_ANY_OPENING})|(?:{_ANY_CLOSING})\s*\Z")
_QUOTES = ("`", '"', "'")


def without_outer_tags(text: str) -> str:
    """Some servers move reasoning to a field of its own, and leave its tags on it."""
    return _TAG_AT_AN_END.sub("", text)


class _State(Enum):
    NO_ANSWER_YET = auto()
    THINKING = auto()
    ANSWERING_SO_FAR = auto()  # a template may have opened the tag in the prompt
    ANSWERING = auto()


_ANSWERING = (_State.ANSWERING_SO_FAR, _State.ANSWERING)
_OPEN_SIZE = len(_OPEN)


class ThinkTags:
    """A tag may be split across chunks, never close, lack its opening, or be left over."""

    def __init__(self) -> None:
        self._state = _State.NO_ANSWER_YET
        self._closing = _CLOSE
        self._reasoned = self._just_opened = False
        self._held: list[tuple[float, str]] = []
        self._previous = ""

    @property
    def is_answering(self) -> bool:
        return self._state in (_State.ANSWERING, _State.ANSWERING_SO_FAR)

    @property
    def is_thinking(self) -> bool:
        return self._state is _State.THINKING

    def reasoning_came_apart(self) -> Iterator[Event]:
        """The server separates reasoning or calls itself, so the answer so far is no reasoning."""
        self._reasoned = True
        if self._state is _State.ANSWERING_SO_FAR:
            self._state = _State.ANSWERING
        return self.flush()  # held text came first, and must stay first

    def passes(self, text: str) -> bool:
        """Take in answer text that can be no part of a tag. If false, call `feed`."""
        if self._state not in _ANSWERING or self._held or self._just_opened:
            return False
        if "<" in text or "<" in self._previous or self._closing[0] in text:
            return False
        self._previous = (self._previous + text)[-_OPEN_SIZE:]
        return True

    def feed(self, text: str, at_s: float) -> Iterator[Event]:
        settled = self._state is not _State.NO_ANSWER_YET
        if settled and not self._held and self._closing[0] not in text:
            yield self._passed(at_s, text)  # nearly every chunk, and no tag can start in it
            return
        self._held.append((at_s, text))
        while self._held:
            held = "".join(piece for _, piece in self._held)
            if self._state is _State.ANSWERING:
                yield from self._release(len(held))
            elif self._state is _State.NO_ANSWER_YET or self._just_opened:
                start = held.lstrip()
                tag = next((tag for tag in _ALL_TAGS if start.startswith(tag)), "")
                if not tag and not any(tag.startswith(start) for tag in _ALL_TAGS):
                    self._begin_text()
                    continue
                yield from self._release(len(held) - len(start))
                if not tag:
                    return
                self._take(len(tag))
                self._just_opened, self._reasoned = tag in _TAGS, True
                self._state = _State.THINKING if tag in _TAGS else _State.NO_ANSWER_YET
                self._closing = _TAGS.get(tag, _CLOSE)
            elif self._closing in held:
                yield from self._release(held.index(self._closing))
                yield from self._close(at_s)
            else:
                closing = self._closing
                partial = max(n for n in range(len(closing)) if held.endswith(closing[:n]))
                yield from self._release(len(held) - partial)
                return

    def flush(self) -> Iterator[Event]:
        return self._release(sum(len(piece) for _, piece in self._held))

    def _begin_text(self) -> None:
        if not self._just_opened:
            self._state = _State.ANSWERING if self._reasoned else _State.ANSWERING_SO_FAR
        self._just_opened = False

    def _close(self, at_s: float) -> Iterator[Event]:
        if self._state is not _State.THINKING:
            if _OPEN in self._previous or self._previous.endswith(_QUOTES):
                self._state = _State.ANSWERING
                return
            yield WasReasoning(at_s)
        self._take(len(self._closing))
        self._state, self._reasoned = _State.NO_ANSWER_YET, True

    def _release(self, characters: int) -> Iterator[Event]:
        for at_s, text in self._take(characters):
            yield self._passed(at_s, text)

    def _passed(self, at_s: float, text: str) -> Text:
        # An answer that shows an opening tag is talking about the tags.
        previous = self._previous + text
        self._previous = (_OPEN if _OPEN in previous else "") + previous[-len(_OPEN) :]
        self._just_opened &= not text.strip()
        return Text(at_s, "reasoning" if self._state is _State.THINKING else "answer", text)

    def _take(self, characters: int) -> list[tuple[float, str]]:
        """Held text keeps the time at which it arrived."""
        taken = []
        while characters:
            at_s, text = self._held.pop(0)
            if len(text) > characters:
                self._held.insert(0, (at_s, text[characters:]))
            taken.append((at_s, text[:characters]))
            characters -= len(taken[-1][1])
        return taken
