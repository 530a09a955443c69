"""The simulated judge. It knows only sums, which is what simulated lanes can get right or wrong."""

import json
import re

_PART = re.compile(r"^BEGIN ([A-Z ]+) (\w+)\n(.*?)\nEND \1 \2$", re.DOTALL | re.MULTILINE)
_NUMBER = re.compile(r"-?\d{1,30}")


def judged_parts(request_text: str) -> dict[str, str]:
    return {name: text for name, _, text in _PART.findall(request_text)}


def verdict(parts: dict[str, str], result: int | None) -> str:
    """`result` is that of the conversation's last sum."""
    first, second = (
        _NUMBER.findall(parts.get(f"{place} ANSWER", ""))[-1:] == [str(result)]
        for place in ("FIRST", "SECOND")
    )
    better = "tie" if first == second else "first" if first else "second"
    why = "There is no sum to check." if result is None else f"The sum comes to {result}."
    return json.dumps({"why": f"Simulated. {why}", "better": better})
