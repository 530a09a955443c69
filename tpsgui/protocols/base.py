"""What a protocol module provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.protocols.conversation import check_conversation, turns_for
from tpsgui.protocols.decoder import Decoder
from tpsgui.protocols.effort import EffortRule, claude_thinking_budget
from tpsgui.protocols.features import CannotCarry, Feature, features_of, sampling_of
from tpsgui.protocols.fields import Json, at, count_at, object_at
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
    seed_field: str = "seed"
    with_tools: Json = {}
    """Fields for every request that has tools."""
    with_calls: Json = {}
    """Fields for every earlier turn that called a tool, unless the turn has its own."""
    cache_control_models: str = ""
    """A pattern for the models that cache only where Anthropic's `cache_control` marks a part."""
    cache_breakpoint_models: str = ""
    """A pattern for the models that take OpenAI's `prompt_cache_breakpoint`."""
    tools_without_effort_models: str = ""
    """A pattern for the models that take tools only with their reasoning off."""
    takes_json_schema: bool = True


@dataclass(frozen=True)
class Call:
    base_url: str
    model: str
    prompt: Prompt
    quirks: Quirks = field(default_factory=Quirks)
    upstream: str = ""

    @property
    def takes_cache_breakpoints(self) -> bool:
        pattern = self.quirks.cache_breakpoint_models
        return bool(self.prompt.cache and pattern and re.search(pattern, self.model))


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
    sampling_fields: Mapping[str, str]
    """The protocol's name for each sampling setting that it has."""
    lacks: frozenset[Feature] = frozenset()

    def base_path(self, pasted: str) -> str:
        """The base URL's path, from a pasted one without its trailing slash."""
        return re.sub(f"(?:{self.request_path})$", "", pasted)

    def request(self, call: Call) -> HttpRequest:
        """Raises CannotCarry if any part of the prompt would be lost."""
        check_conversation(call.prompt)
        if parts := self.cannot_carry(call):
            raise CannotCarry(
                f"{self.title} cannot carry {' or '.join(parts)}. Take that out of the request, "
                f"or reach {call.model} by another protocol."
            )
        return self._request(call, turns_for(call.prompt, self.name, call.model))

    def cannot_carry(self, call: Call) -> list[str]:
        """The parts of the prompt that this protocol has no way to send, named for the user."""
        settings = [name for name in sampling_of(call.prompt) if name not in self.sampling_fields]
        features: list[str] = sorted(features_of(call.prompt) & self.lacks)
        schema = call.prompt.answer_schema
        if schema and schema.schema_json and not call.quirks.takes_json_schema:
            features.append("a schema for the JSON answer to this provider")
        return [*features, *(f'the setting "{name}"' for name in settings)]

    def _sampling(self, prompt: Prompt) -> Json:
        settings = {self.sampling_fields[name]: each for name, each in sampling_of(prompt).items()}
        return {"temperature": prompt.temperature} | settings

    @abstractmethod
    def _request(self, call: Call, turns: list[Message]) -> HttpRequest: ...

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

    def check_request(self, model: str, body: Json, quirks: Quirks | None = None) -> None:
        """Raises UserError for a request that the vendor is certain to refuse."""
        pattern = quirks and quirks.tools_without_effort_models
        reasons = body.get("reasoning_effort") != "none"
        if pattern and re.search(pattern, model) and body.get("tools") and reasons:
            raise CannotCarry(
                f"{model} takes tools over Chat Completions only with its reasoning off. Set the "
                f'effort to "off", or use the lane openai-responses/{model}.'
            )
        budget, limit = claude_thinking_budget(model, body), self.most_output_tokens(body)
        forced = at(body, "tool_choice", "type") in ("any", "tool")
        if budget and (forced or object_at(body, "toolConfig", "toolChoice").keys() - {"auto"}):
            raise CannotCarry(
                f"{model} cannot be made to call a tool while it thinks. Turn its reasoning off, "
                'or set the tool choice to "auto".'
            )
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
