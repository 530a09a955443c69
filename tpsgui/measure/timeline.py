"""The record that every figure comes from: what was asked, and what arrived when."""

from typing import Annotated, Any, Literal

import msgspec

from tpsgui.measure.events import (
    REASONING_PHASES,
    TOOL_PHASES,
    Count,
    Event,
    Seconds,
    Text,
    WasReasoning,
)
from tpsgui.prompts.prompt import Message as Message
from tpsgui.prompts.prompt import Prompt as Prompt

_MODEL_IN_URL = ("gemini", "vertex", "bedrock", "azure-deployment")


class Lane(msgspec.Struct, frozen=True, omit_defaults=True):
    """One competitor, as the user set it up."""

    provider: str
    model: str
    base_url: str = ""
    label: str = ""
    note: str = ""
    effort: str = ""
    """A reasoning effort such as "low", or "off". Empty sends nothing."""
    max_tokens: int | None = None
    temperature: float | None = None
    upstream: str = ""
    extra: dict[str, Any] = {}

    @property
    def spec(self) -> str:
        """The lane as the command line spells it."""
        return f"{self.provider}/{self.model}" + (f"@{self.base_url}" if self.base_url else "")

    @property
    def sent_model(self) -> str:
        """Extra JSON can replace the model, except where the URL names it."""
        model = None if self.provider in _MODEL_IN_URL else self.extra.get("model")
        return model if model and isinstance(model, str) else self.model

    @property
    def sent_spec(self) -> str:
        return msgspec.structs.replace(self, model=self.sent_model).spec

    @property
    def name(self) -> str:
        return self.label or self.sent_spec

    @property
    def price_key(self) -> str:
        """A router's upstreams charge differently for one model."""
        return self.sent_spec + (f" via {self.upstream}" if self.upstream else "")


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    """How an earlier reply went, in standard tokens."""

    answer_tokens: int
    reasoning_tokens: int
    first_answer_s: float
    tokens_per_s: float | None
    cut_at_tokens: int | None = None
    """The token limit that ended it, in the provider's tokens, or 0 for the server's own limit."""


class Evidence(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the finish estimate knew at the start. Kept so that a replay estimates the same."""

    own_replies: tuple[Reply, ...] = ()
    """This lane's, to this prompt."""
    other_replies: tuple[Reply, ...] = ()
    """Other lanes', to this prompt."""
    usual_reply: Reply | None = None
    """This lane's typical one, to any prompt."""
    asked_tokens: float | None = None
    max_tokens: int | None = None


Usd = Annotated[float, msgspec.Meta(ge=0, le=1e18)]


class Price(msgspec.Struct, frozen=True, omit_defaults=True):
    input_usd_per_million: Usd
    output_usd_per_million: Usd
    cached_input_usd_per_million: Usd | None = None
    """For tokens read from a cache. None charges them as other input."""
    cache_write_usd_per_million: Usd | None = None
    """The whole price of tokens written to a cache. None charges them as other input."""

    def usd(
        self,
        input_tokens: float,
        output_tokens: float,
        cached_tokens: float = 0,
        cache_write_tokens: float = 0,
    ) -> float:
        """`input_tokens` includes those read from a cache and those written to it."""
        total = output_tokens * self.output_usd_per_million
        for tokens, rate in (
            (cached_tokens, self.cached_input_usd_per_million),
            (cache_write_tokens, self.cache_write_usd_per_million),
        ):
            if rate is not None:
                charged = min(tokens, input_tokens)
                total, input_tokens = total + charged * rate, input_tokens - charged
        return (total + input_tokens * self.input_usd_per_million) / 1e6

    def most_usd(self, input_tokens: float, output_tokens: float) -> float:
        """Whatever a cache does. Writing to one can cost more than not using it."""
        cache_uses = ((0, 0), (input_tokens, 0), (0, input_tokens))
        return max(self.usd(input_tokens, output_tokens, *use) for use in cache_uses)


class Bill(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a cost was worked out from. A list price is as it came out, discounts included."""

    price: Price
    input_tokens: Count
    output_tokens: Count
    cached_tokens: Count = 0
    cache_write_tokens: Count = 0

    @property
    def usd(self) -> float:
        cache_use = (self.cached_tokens, self.cache_write_tokens)
        return self.price.usd(self.input_tokens, self.output_tokens, *cache_use)


class Cost(msgspec.Struct, frozen=True, omit_defaults=True):
    """Worked out when the reply ends and then kept, since prices change."""

    usd: Usd
    source: Literal["own", "stream", "genai-prices"]
    estimate: bool = False
    bill: Bill | None = None
    """None for a cost that the provider reported."""
    stand_in_price: str = ""
    """Whose list price was used, when the list had none for exactly this lane."""


class Turn(msgspec.Struct, frozen=True, omit_defaults=True):
    """The figures of one answered turn of a conversation. It holds no text."""

    number: Count
    first_answer_s: Seconds
    input_tokens: Count | None = None
    input_is_estimate: bool = False
    cached_tokens: Count | None = None
    output_tokens: Count | None = None
    output_is_estimate: bool = False
    cost: Cost | None = None


class ToolCall(msgspec.Struct):
    """A call that the model asked for, as far as it has arrived. tpsgui never runs one."""

    name: str = ""
    arguments_json: str = ""
    done_s: float = 0.0
    """When its last piece arrived."""

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None unless they are a valid JSON object. A call that sent none has an empty one."""
        try:
            return msgspec.json.decode(self.arguments_json.strip() or "{}", type=dict[str, Any])
        except (ValueError, RecursionError):
            return None


class Timeline(msgspec.Struct):
    lane: Lane
    label: str
    prompt: Prompt
    provider_title: str = ""
    protocol: str = ""
    endpoint: str = ""
    simulated: bool = False
    vocabulary: bool = False
    """Whether standard tokens were counted with `o200k_base`, not estimated."""
    evidence: Evidence = Evidence()
    cost: Cost | None = None
    events: list[Event] = []
    prompt_tokens: Count | None = None
    """Standard tokens sent. None in older results, where the prompt's text stands in."""
    typed_prompt: Prompt | None = None
    """The prompt as the user gave it, if extra JSON changed it. `prompt` is what was sent."""
    earlier_steps: list["Timeline"] = []
    """In an agent's task, the requests that led to this one. They have no steps of their own."""
    has_ceiling: bool = False
    """Its token limit comes from a spending cap, and not from the user."""
    earlier_turns: tuple[Turn, ...] = ()
    """In a follow-up, how the turns before it went. An agent's first step holds them."""

    @property
    def given_prompt(self) -> Prompt:
        return self.typed_prompt or self.prompt

    @property
    def first_step(self) -> "Timeline":
        return self.earlier_steps[0] if self.earlier_steps else self

    @property
    def steps(self) -> list["Timeline"]:
        """Every request of the lane, ending with a copy of this one."""
        return [*self.earlier_steps, msgspec.structs.replace(self, earlier_steps=[])]

    @property
    def alone(self) -> "Timeline":
        """This request as one that is no part of a task."""
        prompt = msgspec.structs.replace(self.prompt, max_steps=0)
        return msgspec.structs.replace(self, prompt=prompt, earlier_steps=[])

    def texts(self) -> tuple[str, str]:
        """The reasoning, and the answer's prose."""
        reasoning: list[str] = []
        answer: list[str] = []
        for event in self.events:
            if isinstance(event, Text) and event.phase not in TOOL_PHASES:
                (reasoning if event.phase in REASONING_PHASES else answer).append(event.text)
            elif isinstance(event, WasReasoning):
                reasoning, answer = reasoning + answer, []
        return "".join(reasoning), "".join(answer)

    def tool_calls(self) -> list[ToolCall]:
        calls: dict[int, ToolCall] = {}
        for event in self.events:
            if isinstance(event, Text) and event.phase in TOOL_PHASES:
                call = calls.setdefault(event.call, ToolCall())
                if event.phase == "tool_name":
                    call.name += event.text
                elif call.arguments_json.strip() == "{}" and event.text.lstrip().startswith("{"):
                    call.arguments_json = event.text  # some servers open with a placeholder
                else:
                    call.arguments_json += event.text
                call.done_s = max(call.done_s, event.at_s)
        return list(calls.values())
