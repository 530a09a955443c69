"""Where each turn's marker goes, so that a run gets the cache hits that its log shows."""

from collections.abc import Sequence
from typing import NamedTuple

from tpsgui.cases.prefixes import Prefix, prefixes_of
from tpsgui.prompts.case import CACHE_LIFE_S, Case, Warmth
from tpsgui.prompts.prompt import FIRST_MESSAGE, TOOLS

_NOTHING = Prefix(0, 0, TOOLS, 0)


class LoggedTurn(NamedTuple):
    case: Case
    at_s: float
    repeated_size: int
    """Of its longest prefix that had just been sent, by any conversation."""


class WarmthFinder:
    def __init__(self, has_follow_ups: bool) -> None:
        self._has_follow_ups = has_follow_ups
        self._prefix_numbers = {_NOTHING.digest: 0}

    def of_conversation(self, turns: Sequence[LoggedTurn]) -> list[tuple[Warmth, int]]:
        """For each turn, also the size of the prefix that a cache should then hold."""
        found: list[tuple[Warmth, int]] = []
        marked: dict[int, int] = {}
        """The latest turn of this visit to send each prefix that holds its marker."""
        visit = 0
        for number, turn in enumerate(turns):
            if number and turn.at_s - turns[number - 1].at_s > CACHE_LIFE_S:
                visit, marked = visit + 1, {}
            prefixes = prefixes_of(turn.case)
            # A marker must fit before the request's end, so an exact repeat is not all warm.
            usable = prefixes if turn.case.lengths else prefixes[:-1]
            warm = [each for each in usable if each.size <= turn.repeated_size]
            if shared := next((each for each in reversed(warm) if each.digest in marked), None):
                follows: int | None = marked[shared.digest]
                start = found[marked[shared.digest]][0]
                part, offset, prefix = start.part, start.offset, start.prefix
            else:
                shared, follows = warm[-1] if warm else _NOTHING, None
                part, offset = shared.part, shared.offset
                prefix = self._prefix_numbers.setdefault(shared.digest, len(self._prefix_numbers))
            warmth = Warmth(part, offset, prefix, visit, follows, self._has_follow_ups)
            found.append((warmth, shared.size))
            marked |= {
                each.digest: number for each in prefixes if _holds_marker(each, warmth, turn)
            }
        return found


def _holds_marker(prefix: Prefix, warmth: Warmth, turn: LoggedTurn) -> bool:
    is_past_place = (prefix.part, prefix.offset) > (warmth.part, warmth.offset)
    return is_past_place and (prefix.part >= FIRST_MESSAGE or bool(turn.case.prompt.system))
