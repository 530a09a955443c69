"""A request in one neutral form, which each protocol translates into its own.

Schemas and arguments are held as JSON text, so that a prompt can be hashed and shared.
"""

from typing import Literal

import msgspec
from msgspec.structs import replace

CacheMode = Literal["none", "prefix", "exact"]
ToolChoice = Literal["", "auto", "none", "required"]

TOOLS, SYSTEM, FIRST_MESSAGE = range(3)
"""The parts of a prompt, in the order in which a cache reads them. Each message is one."""

NO_PARAMETERS = '{"type":"object","properties":{}}'


class Image(msgspec.Struct, frozen=True, omit_defaults=True):
    media_type: str
    base64: str
    detail: str = ""
    """The resolution to read it at: "low" or "high". Empty leaves that to the vendor."""


class Tool(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    schema_json: str = NO_PARAMETERS
    strict: bool = False
    result: str | None = None
    """What every call of it is answered with, in an agent's task. None has the user type one."""


class AnswerSchema(msgspec.Struct, frozen=True, omit_defaults=True):
    """The answer must be JSON."""

    schema_json: str = ""
    """Empty allows any JSON object."""
    name: str = "answer"
    strict: bool = True


class ToolUse(msgspec.Struct, frozen=True):
    """A tool call in an earlier turn of the conversation."""

    id: str
    name: str
    arguments_json: str = "{}"


class ToolResult(msgspec.Struct, frozen=True, omit_defaults=True):
    call_id: str
    text: str
    is_error: bool = False


class VendorState(msgspec.Struct, frozen=True):
    """Signatures and reasoning that a vendor wants back. They go only to their own model."""

    protocol: str
    model: str
    json: str


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    """A user's turn is sent as results, text and images; an assistant's as text and calls."""

    role: Literal["user", "assistant"]
    text: str
    images: tuple[Image, ...] = ()
    calls: tuple[ToolUse, ...] = ()
    results: tuple[ToolResult, ...] = ()
    """What the calls of the turn before returned."""
    state: VendorState | None = None

    def with_marker(self, marker: str, offset: int = 0) -> "Message":
        if offset or not self.results:
            return replace(self, text=self.text[:offset] + marker + self.text[offset:])
        first, *others = self.results
        return replace(self, results=(replace(first, text=marker + first.text), *others))


class Prompt(msgspec.Struct, frozen=True, omit_defaults=True):
    """The last turn is always the user's, and is made of `text`, `images` and `results`."""

    text: str
    system: str = ""
    max_tokens: int | None = None
    temperature: float | None = None
    earlier: tuple[Message, ...] = ()
    """The conversation that this prompt follows up."""
    images: tuple[Image, ...] = ()
    results: tuple[ToolResult, ...] = ()
    tools: tuple[Tool, ...] = ()
    tool_choice: ToolChoice = ""
    required_tool: str = ""
    """The name of the one tool that the model must call. It overrides `tool_choice`."""
    parallel_calls: bool = True
    """Whether one reply may call several tools."""
    answer_schema: AnswerSchema | None = None
    top_p: float | None = None
    top_k: int | None = None
    stop: tuple[str, ...] = ()
    seed: int | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    cache: bool = False
    """Asks a vendor to cache the prompt, where it caches only on request."""
    cache_ttl: str = ""
    """How long the vendor should keep it, if longer than usual: "1h"."""
    last_turn_is_unique: bool = False
    """The last turn is never sent again, so no vendor is asked, and paid, to cache it."""
    max_steps: int = 0
    """Above 0 it is an agent's task: tool results go back, in at most this many requests."""
    shared_turns: int | None = None
    """If it is known, how many of its first turns other conversations have too."""

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.earlier, Message("user", self.text, self.images, results=self.results))

    @property
    def has_content(self) -> bool:
        """False once private mode has removed it. Empty `text` alone does not show that."""
        return bool(self.text or self.images or self.results)

    @property
    def last_turn_text(self) -> str:
        """For showing the prompt, whose last turn can be only tool results or images."""
        images = (f"[{image.media_type}]" for image in self.images)
        return "\n\n".join(filter(None, (*(r.text for r in self.results), self.text, *images)))

    @property
    def is_plain(self) -> bool:
        """Whether the prompt box and its three settings can hold all of it."""
        return self == Prompt(self.text, self.system, self.max_tokens, self.temperature)

    def with_messages(self, messages: tuple[Message, ...]) -> "Prompt":
        """The same settings for another conversation, which ends with a user's turn."""
        last = messages[-1]
        return replace(
            self, earlier=messages[:-1], text=last.text, images=last.images, results=last.results
        )

    def with_marker(self, marker: str, mode: CacheMode) -> "Prompt":
        """Adds a text that no other request has, at the point where caching should stop."""
        if mode == "exact":
            return replace(self, cache=True, last_turn_is_unique=False)
        messages = self.messages
        if mode == "prefix":
            marked = self.with_messages((*self.earlier, messages[-1].with_marker(marker)))
            return replace(marked, cache=True, last_turn_is_unique=True)
        if marker:  # Claude's signatures hold only for the text that came before them
            messages = tuple(
                replace(turn, state=None) if turn.state and "claude" in turn.state.model else turn
                for turn in messages
            )
        # Vendors differ in whether tools or the system prompt come first in their caches.
        return replace(
            self.with_messages((messages[0].with_marker(marker), *messages[1:])),
            system=self.system and marker + self.system,
            tools=self._marked_tools(marker),
            cache=False,
        )

    def with_marker_at(self, marker: str, part: int, offset: int) -> "Prompt":
        """Caching stops at that character of that part, for all who lack the same marker."""
        prompt = replace(self, tools=self._marked_tools(marker)) if part == TOOLS else self
        if part < FIRST_MESSAGE and self.system:
            system = self.system[:offset] + marker + self.system[offset:]
            return replace(prompt, system=system, shared_turns=0)
        turns = list(self.messages)
        at = min(max(0, part - FIRST_MESSAGE), len(turns) - 1)
        turns[at] = turns[at].with_marker(marker, offset)
        return replace(prompt.with_messages(tuple(turns)), shared_turns=at)

    def _marked_tools(self, marker: str) -> tuple[Tool, ...]:
        first = (replace(tool, description=marker + tool.description) for tool in self.tools[:1])
        return (*first, *self.tools[1:])

    def without_text(self) -> "Prompt":
        """What private mode keeps: the settings that are numbers or switches."""
        return Prompt(
            "",
            max_tokens=self.max_tokens,
            temperature=self.temperature,
            top_p=self.top_p,
            top_k=self.top_k,
            seed=self.seed,
            frequency_penalty=self.frequency_penalty,
            presence_penalty=self.presence_penalty,
            cache=self.cache,
            max_steps=self.max_steps,
        )

    def all_text(self) -> str:
        """Everything that the model reads as text, for estimates of its tokens.

        Images and vendors' state are left out, and so is the answer's schema, which many servers
        enforce without showing it to the model.
        """
        texts = [self.system]
        for tool in self.tools:
            texts += (tool.name, tool.description, tool.schema_json)
        for message in self.messages:
            if message.results:  # these tests are for speed: a long log has millions of turns
                texts += (result.text for result in message.results)
            texts.append(message.text)
            if message.calls:
                texts += (f"{call.name} {call.arguments_json}" for call in message.calls)
        return " ".join(filter(None, texts))
