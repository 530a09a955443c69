"""What a protocol module provides."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from tpsgui.measure.timeline import Prompt
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule, claude_thinking_budget
from tpsgui.protocols.fields import Json, at, count_at
from tpsgui.protocols.model_list import ModelList, ModelPage
from tpsgui.system.errors import UserError


class Quirks(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How one vendor's dialect differs. Presets set these in `resources/providers.toml`."""

    ask_for_usage: bool = True
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    effort: tuple[EffortRule, ...] | None = None
    """In place of the protocol's rules. An empty list means that effort cannot be set."""
    pin_upstream: Literal["", "provider_field", "model_suffix"] = ""
    model_path: str = ""
    """Goes before the model's name, where the URL must hold that too."""
    headers: dict[str, str] = {}


@dataclass(frozen=True)
class Call:
    base_url: str
    model: str
    prompt: Prompt
    quirks: Quirks = field(default_factory=Quirks)
    upstream: str = ""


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


def chat_messages(prompt: Prompt) -> list[Json]:
    """The conversation, for protocols in which the system prompt is its first message."""
    system = [{"role": "system", "content": prompt.system}] if prompt.system else []
    return system + [{"role": m.role, "content": m.text} for m in prompt.messages]


class Protocol(ABC):
    name: str
    title: str
    request_path: str
    """A pattern for the end of a full request URL, which people paste as the base URL."""
    key_header = "Authorization"
    """`Authorization` carries "Bearer KEY"; any other header, the bare key."""
    effort: tuple[EffortRule, ...] = ()
    model_list = ModelList()
    limit_paths: tuple[tuple[str, ...], ...] = (("max_tokens",),)
    """Where a request's body can hold its token limit."""
    replies_path: tuple[str, ...] = ("n",)
    """Where it can ask for several replies, each with that limit."""

    def base_path(self, pasted: str) -> str:
        """The base URL's path, from a pasted one without its trailing slash."""
        return re.sub(f"(?:{self.request_path})$", "", pasted)

    @abstractmethod
    def request(self, call: Call) -> HttpRequest: ...

    @abstractmethod
    def decoder(self, model: str) -> Decoder: ...

    def adaptations(self, body: Json, rejection: str) -> list[Adaptation]:
        """What to change in a request that got HTTP 400 or 422 with this message."""
        return []

    def most_output_tokens(self, body: Json) -> int | None:
        """Read from the body itself, where a default or the lane's extra JSON may have set it."""
        limits = [limit for path in self.limit_paths if isinstance(limit := at(body, *path), int)]
        if not limits or min(limits) < 1:
            return None
        return max(limits) * (count_at(body, *self.replies_path) or 1)

    def check_request(self, model: str, body: Json) -> None:
        """Raises UserError for a request that the vendor is certain to refuse."""
        budget, limit = claude_thinking_budget(model, body), self.most_output_tokens(body)
        # Thinking between tool calls has a budget for the whole turn, which may pass the limit.
        if limit and budget >= limit and not body.keys() & {"tools", "toolConfig"}:
            raise UserError(
                f"{model} has a thinking budget of {budget:,} tokens, and Claude refuses a budget "
                f"that is not below the token limit of {limit:,}. Raise the limit above "
                f"{budget:,}, or choose a lower reasoning effort."
            )

    def models_request(self, base_url: str) -> HttpRequest:
        return HttpRequest(self.model_list.url(base_url), {})

    def model_page(self, body: object, url: str) -> ModelPage:
        """`url` is that of the first page."""
        return self.model_list.page(body, url)
