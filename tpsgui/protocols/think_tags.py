"""Telling reasoning from answer when both come as content, divided by `<think>` tags."""

from collections.abc import Iterator
from enum import Enum, auto

from tpsgui.measure.events import Event, Text, WasReasoning

_OPEN, _CLOSE = "<think>", "</think>"
_QUOTES = ("`", '"', "'")


class _State(Enum):
    NOTHING_YET = auto()
    THINKING = auto()
    ANSWERING_SO_FAR = auto()  # a template may have opened the tag in the prompt
    ANSWERING = auto()


class ThinkTags:
    """A tag may be split across chunks, never close, or lack its opening."""

    def __init__(self) -> None:
        self._state = _State.NOTHING_YET
        self._held: list[tuple[float, str]] = []
        self._previous = ""

    def reasoning_came_apart(self) -> Iterator[Event]:
        """The server separates reasoning itself, so a later tag is part of the answer."""
        if self._state is not _State.THINKING:
            self._state = _State.ANSWERING
        return self.flush()  # held text came first, and must stay first

    def feed(self, text: str, at_s: float) -> Iterator[Event]:
        if not self._held and self._state is not _State.NOTHING_YET and "<" not in text:
            yield self._passed(at_s, text)  # nearly every chunk, and no tag can start in it
            return
        self._held.append((at_s, text))
        while self._held:
            held = "".join(piece for _, piece in self._held)
            if self._state is _State.ANSWERING:
                yield from self._release(len(held))
            elif self._state is _State.NOTHING_YET:
                start = held.lstrip()
                if not _OPEN.startswith(start[: len(_OPEN)]):
                    self._state = _State.ANSWERING_SO_FAR
                    continue
                yield from self._release(len(held) - len(start))
                if not start.startswith(_OPEN):
                    return
                self._take(len(_OPEN))
                self._state = _State.THINKING
            elif _CLOSE in held:
                yield from self._release(held.index(_CLOSE))
                yield from self._close(at_s)
            else:
                partial = max(n for n in range(len(_CLOSE)) if held.endswith(_CLOSE[:n]))
                yield from self._release(len(held) - partial)
                return

    def flush(self) -> Iterator[Event]:
        return self._release(sum(len(piece) for _, piece in self._held))

    def _close(self, at_s: float) -> Iterator[Event]:
        if self._state is _State.THINKING:
            self._take(len(_CLOSE))
        elif _OPEN not in self._previous and not self._previous.endswith(_QUOTES):
            self._take(len(_CLOSE))
            yield WasReasoning(at_s)
        self._state = _State.ANSWERING

    def _release(self, characters: int) -> Iterator[Event]:
        for at_s, text in self._take(characters):
            yield self._passed(at_s, text)

    def _passed(self, at_s: float, text: str) -> Text:
        # An answer that shows an opening tag is talking about the tags.
        previous = self._previous + text
        self._previous = (_OPEN if _OPEN in previous else "") + previous[-len(_OPEN) :]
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
