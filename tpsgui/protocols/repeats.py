"""Taking out text that a server sends more than once, and leaving a model's own repeats alone."""

import os

from tpsgui.measure.counting import estimate_tokens

Piece = tuple[float, str]
"""Text, after the time at which it arrived."""

# A model that repeats itself, sent in chunks that grow, looks cumulative for a while.
_PIECES_TO_TELL, _PIECES_TO_TELL_IF_PERIODIC = 3, 12
_CHARACTERS_TO_TELL = 12
_PIECES_KEPT_APART = 16


def _is_periodic(text: str) -> bool:
    """Whether its first half or less is simply repeated, as in " day day day"."""
    return text.find(text[: (len(text) + 1) // 2], 1) > 0


class Repeats:
    """One field's text. Some servers send all so far in each piece, or all again at the end.

    A piece that may be such a repeat is held, with its time, until later ones settle it.
    """

    def __init__(self) -> None:
        self._sent: list[str] = []
        self._characters = self._longest = 0
        self._held: list[Piece] = []
        self._cumulative: bool | None = None

    def passes(self, text: str) -> bool:
        """Take in a piece that is plainly new, as nearly all are. If false, call `feed`."""
        size = len(text)
        if self._cumulative is not False or self._held or size >= self._characters:
            return False
        self._sent.append(text)
        if len(self._sent) > _PIECES_KEPT_APART:
            self._so_far()
        self._characters += size
        if size > self._longest:
            self._longest = size
        return True

    def feed(self, text: str, at_s: float) -> list[Piece]:
        if self._cumulative:
            return self._growth([(at_s, text)])
        if self._cumulative is None and self._sent:
            before = self._held[-1][1] if self._held else self._sent[0]
            if len(text) > len(before) and text.startswith(before):
                self._held.append((at_s, text))
                telling = len(text) >= _CHARACTERS_TO_TELL and not _is_periodic(text)
                needed = _PIECES_TO_TELL if telling else _PIECES_TO_TELL_IF_PERIODIC
                self._cumulative = len(self._held) + 1 >= needed or None
                return self._growth(self._take()) if self._cumulative else []
            self._cumulative = False
        earlier = self._passed(self._take()) if self._held else []
        if len(text) >= self._characters > 3 * self._longest and text.startswith(self._so_far()):
            self._held.append((at_s, text))
            return earlier
        return earlier + self._passed([(at_s, text)])

    def close(self, output_tokens: int | None = None) -> list[Piece]:
        """No more text will come to tell, so the provider's count does, if there is one."""
        if not (held := self._take()):
            return []
        last = held[-1][1]
        # A first piece such as "1" or "#" starts the next by chance.
        repeated = not _is_periodic(last) and (len(held) > 1 or self._characters > 2)
        if output_tokens and _is_periodic(last):
            once, all_kept = last, self._so_far() + "".join(text for _, text in held)
            errors = [abs(estimate_tokens(text) - output_tokens) for text in (once, all_kept)]
            repeated = errors[0] < errors[1]
        return self._growth(held) if repeated else self._passed(held)

    def _take(self) -> list[Piece]:
        held, self._held = self._held, []
        return held

    def _so_far(self) -> str:
        self._sent = ["".join(self._sent)]
        return self._sent[0]

    def _passed(self, pieces: list[Piece]) -> list[Piece]:
        for _, text in pieces:
            self._sent.append(text)
            self._characters += len(text)
            self._longest = max(self._longest, len(text))
        return pieces

    def _growth(self, pieces: list[Piece]) -> list[Piece]:
        grown = []
        for at_s, text in pieces:
            so_far = self._so_far()
            # A server may revise its last characters, such as half an emoji.
            same = len(so_far if text.startswith(so_far) else os.path.commonprefix([so_far, text]))  # noqa: RUF071
            if same < len(so_far) / 2:
                self._cumulative = False
                grown += self._passed([(at_s, text)])
            else:
                self._sent, self._characters = [text], len(text)
                grown += [(at_s, text[same:])] if text[same:] else []
        return grown


class ReasoningCopies:
    """Some servers send the same reasoning by two routes, such as in a field and between tags."""

    def __init__(self) -> None:
        self._text = bytearray()
        self._read_to: dict[str, int] = {}

    def is_new(self, route: str, text: str) -> bool:
        """False for text that another route has brought already. White space may differ."""
        bare, start = b"".join(text.encode().split()), self._read_to.get(route, 0)
        behind = start < len(self._text)
        if behind and self._text.startswith(bare, start):
            self._read_to[route] = start + len(bare)
            return False
        self._text += bare
        self._read_to[route] = len(self._text)
        return True
