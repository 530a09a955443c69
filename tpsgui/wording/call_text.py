"""Tool calls as plain text: a name, then indented arguments, also while they are incomplete."""

import re

import msgspec

from tpsgui.measure.timeline import Timeline
from tpsgui.prompts.case import Expected, ExpectedCall

_JSON_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.?)*+"?|[{}\[\],:]|[^\s"{}\[\],:][^"{}\[\],:]*', re.DOTALL
)
_DEEPEST_INDENT = 12


def indented_json(text: str) -> str:
    """More of the text only ever adds to the result, so that a pane can append to what it shows."""
    if not text.lstrip().startswith(("{", "[")):
        return text.strip()
    pieces, depth, before = [], 0, ""
    for token in _JSON_TOKEN.findall(text):
        opened, closes = before in ("{", "["), token in ("}", "]")
        depth = max(0, depth + opened - closes)
        if opened != closes or before == ",":
            pieces.append("\n" + "  " * min(depth, _DEEPEST_INDENT))
        elif before == ":":
            pieces.append(" ")
        pieces.append(token if token.startswith('"') else token.rstrip())
        before = token
    return "".join(pieces)


def calls_text(timeline: Timeline) -> str:
    """Empty for a reply without calls, and for one whose text was not saved."""
    return "\n\n".join(
        f"→ {call.name}\n{indented_json(call.arguments_json)}".removesuffix("\n")
        for call in timeline.tool_calls()
        if call.name or call.arguments_json
    )


def expected_text(expected: Expected | None) -> str:
    if not isinstance(expected, ExpectedCall):
        return "" if expected is None else str(expected)
    arguments = (
        "" if expected.arguments is None else msgspec.json.encode(expected.arguments).decode()
    )
    return f"→ {expected.tool} {arguments}".strip()


def answer_with_calls(timeline: Timeline) -> str:
    prose, calls = timeline.texts()[1], calls_text(timeline)
    return f"{prose.rstrip()}\n\n{calls}".lstrip("\n") if calls else prose
