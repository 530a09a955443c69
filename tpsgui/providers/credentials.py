"""What proves who is asking. Never printed or stored."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)
    sign: Callable[[str, str, bytes], dict[str, str]] | None = field(default=None, repr=False)

    def headers_for(self, method: str, url: str, body: bytes = b"") -> dict[str, str]:
        """An AWS signature holds for exactly this request, and for five minutes."""
        return self.headers | (self.sign(method, url, body) if self.sign else {})
