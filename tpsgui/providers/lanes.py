"""Lanes as the command line spells them, and the labels that tell them apart."""

import re
from collections.abc import Sequence

from tpsgui.measure.timeline import Lane
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable

# A model may contain "@", so only one that a scheme follows starts the URL.
_URL_START = re.compile(r"@(?=[a-z]+://)", re.IGNORECASE)


def parse_lane(spec: str) -> Lane:
    name, *base_url = _URL_START.split(spec.strip(), maxsplit=1)
    provider, _, model = name.partition("/")
    if not provider or not model.strip():
        raise UserError(
            f'"{name}" is not a lane. Write PROVIDER/MODEL or PROVIDER/MODEL@BASE_URL, '
            "as in demo/sprinter."
        )
    return Lane(provider, model, "".join(base_url))


def distinct(labels: Sequence[str]) -> list[str]:
    """The labels, with " #2" and so on after each repeat."""
    result: list[str] = []
    labels = [printable(label) for label in labels]
    for label in labels:
        candidate, number = label, 1
        while candidate in result or (number > 1 and candidate in labels):
            number += 1
            candidate = f"{label} #{number}"
        result.append(candidate)
    return result
