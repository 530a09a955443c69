"""Sorting the pieces of a stream's tool calls into calls, however the server labels them."""

import json
from dataclasses import dataclass, field
from typing import Any

from tpsgui.protocols.fields import parse


@dataclass
class StreamedCall:
    number: int
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    """What the vendor wants back beside this call."""

    def is_complete(self) -> bool:
        return self._parsed() is not None

    def is_repeated_by(self, arguments: str) -> bool:
        """Some servers follow the pieces with all the arguments again."""
        whole = self._parsed() if arguments.lstrip().startswith("{") else None
        return whole is not None and whole == parse(arguments.encode(errors="replace"))

    def _parsed(self) -> Any:
        """Only a piece that closes an object can complete one, so most need no parsing."""
        if not (self.arguments and self.arguments[-1].rstrip().endswith("}")):
            return None
        return parse("".join(self.arguments).encode(errors="replace"))


def arguments_text(arguments: Any) -> str:
    """Some protocols send JSON in a string, and some an object."""
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))


class ToolCalls:
    def __init__(self) -> None:
        self._by_index: dict[str, StreamedCall] = {}
        self.all: list[StreamedCall] = []

    def has(self, index: object) -> bool:
        return str(index) in self._by_index

    def keep(self, index: object, state: dict[str, Any]) -> None:
        if call := self._by_index.get(str(index)):
            call.state |= state

    def call_for(self, index: object, call_id: str, name: str, arguments: str) -> StreamedCall:
        """Some servers give every call the same index or none, and some repeat id and name."""
        call = self._by_index.get(str(index))
        if call and name and call.name:
            if call_id and call.id:
                is_another = call_id != call.id and (name != call.name or call.is_complete())
            else:
                is_another = call.is_complete() and (bool(arguments) or name != call.name)
            call = None if is_another else call
        if call is None:
            call = self._by_index[str(index)] = self.new_call(call_id)
        return call

    def new_call(self, call_id: str) -> StreamedCall:
        self.all.append(StreamedCall(len(self.all), call_id))
        return self.all[-1]
