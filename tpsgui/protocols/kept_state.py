"""Gathering, from a stream, what its vendor wants back with the results of tool calls."""

import json
from collections import defaultdict
from collections.abc import Sequence

from tpsgui.measure.events import Continuation
from tpsgui.protocols.fields import Json, well_formed
from tpsgui.protocols.tool_calls import StreamedCall


class Pieces(list[str]):
    """A text that is still arriving."""


def _joined(value: object) -> object:
    if isinstance(value, Pieces):
        return well_formed("".join(value))
    if isinstance(value, dict):
        return {name: _joined(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_joined(each) for each in value]
    return well_formed(value) if isinstance(value, str) else value


def append_text(holder: Json, name: str, text: str) -> None:
    if not isinstance(holder.get(name), Pieces):
        holder[name] = Pieces()
    holder[name].append(text)


class KeptState:
    """Its JSON holds fields of the `message`, blocks of `reasoning`, and fields of the `calls`."""

    def __init__(self) -> None:
        self.message: Json = {}
        self._blocks: dict[object, Json] = defaultdict(dict)

    def add_text(self, name: str, text: str) -> None:
        if text:
            append_text(self.message, name, text)

    def block(self, key: object, after_calls: int) -> Json:
        """The block of reasoning with this key, for the decoder to fill in."""
        self._blocks[key].setdefault("after_calls", after_calls)
        block: Json = self._blocks[key].setdefault("block", {})
        return block

    def event(self, at_s: float, calls: Sequence[StreamedCall]) -> Continuation:
        state = {
            "message": self.message,
            "reasoning": list(self._blocks.values()),
            "calls": [call.state for call in calls] if any(call.state for call in calls) else [],
        }
        state_json = json.dumps(_joined({name: each for name, each in state.items() if each}))
        return Continuation(at_s, [well_formed(call.id) for call in calls], state_json)
