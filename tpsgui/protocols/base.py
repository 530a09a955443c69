"""What a protocol module provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from tpsgui.measure.timeline import Prompt
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.fields import Json, list_at, string_at, well_formed
from tpsgui.system.addresses import add_path


class Quirks(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How one vendor's dialect differs. Presets set these in `resources/providers.toml`."""

    ask_for_usage: bool = True
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"


@dataclass(frozen=True)
class Call:
    base_url: str
    model: str
    prompt: Prompt
    quirks: Quirks = field(default_factory=Quirks)


@dataclass(frozen=True)
class HttpRequest:
    """Without credentials, which are added last."""

    url: str
    body: Json
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Adaptation:
    """A change to a request that the server rejected."""

    field_name: str
    renamed_to: str | None = None

    def apply(self, body: Json) -> None:
        value = body.pop(self.field_name)
        if self.renamed_to:
            body[self.renamed_to] = value

    def __str__(self) -> str:
        change = f"sent as {self.renamed_to}" if self.renamed_to else "left out"
        return f"{self.field_name} was {change}."


@dataclass(frozen=True)
class ModelPage:
    names: list[str]
    next_url: str | None = None


class Protocol(ABC):
    name: str
    title: str
    request_path: str
    """A pattern for the end of a full request URL, which people paste as the base URL."""
    key_header = "Authorization"
    """`Authorization` carries "Bearer KEY"; any other header, the bare key."""

    @abstractmethod
    def request(self, call: Call) -> HttpRequest: ...

    @abstractmethod
    def decoder(self, model: str) -> Decoder: ...

    def adaptations(self, body: Json, rejection: str) -> list[Adaptation]:
        """What to change in a request that got HTTP 400 or 422 with this message."""
        return []

    def models_request(self, base_url: str) -> HttpRequest:
        return HttpRequest(add_path(base_url, "/models"), {})

    def model_page(self, body: object, url: str) -> ModelPage:
        entries = list_at(body, "data") or list_at(body)  # Together sends a bare array
        return ModelPage([well_formed(name) for e in entries if (name := string_at(e, "id"))])
