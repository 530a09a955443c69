"""What proves who is asking. Never printed or stored."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from tpsgui.system.masks import unmasked


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)
    sign: Callable[[str, str, bytes], dict[str, str]] | None = field(default=None, repr=False)
    masked: dict[str, str] = field(default_factory=dict, repr=False)
    """The secret that each mask in the request stands for."""

    def unmasked(self, url: str, body: bytes = b"") -> tuple[str, bytes]:
        """The URL and the JSON body as they are sent."""
        for mask, secret in self.masked.items():
            body = body.replace(mask.encode(), json.dumps(secret)[1:-1].encode())
        return unmasked(url, self.masked), body

    def headers_for(self, method: str, url: str, body: bytes = b"") -> dict[str, str]:
        """An AWS signature holds for exactly this request, and for five minutes."""
        return self.headers | (self.sign(method, url, body) if self.sign else {})
