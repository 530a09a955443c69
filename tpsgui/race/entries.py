"""Turning lanes and a prompt into requests that are ready for the gate."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tpsgui.demo.pace import pace_of
from tpsgui.engine.messages import Job
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.protocols.base import Call, HttpRequest
from tpsgui.protocols.effort import effort_fields
from tpsgui.protocols.fields import merged
from tpsgui.protocols.sent_prompt import sent_prompt
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.keys import Keys
from tpsgui.providers.prices import Pricing
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.race.lane_secrets import masks_in
from tpsgui.race.saving import Keeping
from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES, MAX_PROMPT_BYTES, MB

DEFAULT_TIMEOUT_S = 300.0


@dataclass(frozen=True)
class Options:
    timeout_s: float = DEFAULT_TIMEOUT_S
    url_key: str | None = None
    """The key from `--key-env`, for the origin below and no other."""
    url_key_origin: str = ""
    location: str | None = None
    """None leaves it to the settings."""
    private: bool = False
    """False leaves it to the settings."""
    later_prompts: Sequence[str] = ()
    """Texts that a benchmark will send with these entries, which may hold keys too."""

    def __repr__(self) -> str:
        return f"Options(timeout_s={self.timeout_s})"


@dataclass(frozen=True)
class Entry:
    timeline: Timeline
    job: Job | None
    obstacle: str = ""
    """Why there is no job: a key is missing or cannot be read."""
    credentials: Credentials = field(default_factory=Credentials)
    pricing: Pricing = field(default_factory=Pricing)
    keeping: Keeping = field(default_factory=Keeping)
    prompt_masks: tuple[str, ...] = ()
    """The masks of the keys that the prompt holds. The user must agree before those are sent."""

    def signed_now(self) -> Job | None:
        """The job as it leaves: secrets in place of masks, and a fresh AWS signature."""
        if (job := self.job) is None:
            return None
        url, body = self.credentials.unmasked(job.url, job.body)
        headers = job.headers | self.credentials.headers_for("POST", url, body)
        return replace(job, url=url, body=body, headers=headers)

    @property
    def exposed_origin(self) -> str | None:
        """Where a key would go across the network unencrypted."""
        exposed = self.job and self.job.secrets and crosses_network_unencrypted(self.job.url)
        return origin(self.timeline.endpoint) if exposed else None


def check_prompt_kept(record: RaceRecord) -> None:
    if record.private:
        raise UserError("This race was saved in private mode, so its prompt was not kept.")


def check_prompt(prompt: Prompt) -> None:
    if not (prompt.text.strip() or prompt.images or prompt.results):
        raise UserError("The prompt is empty.")
    try:
        size_bytes = len(prompt.all_text().encode())
    except UnicodeEncodeError:
        raise UserError("The prompt is not valid UTF-8 text.") from None
    if size_bytes > MAX_PROMPT_BYTES:
        raise UserError(f"The prompt is over the {MAX_PROMPT_BYTES // MB} MB limit.")
    if prompt.max_tokens is not None and not 1 <= prompt.max_tokens <= 10**9:
        raise UserError("The token limit must be between 1 and a billion.")
    if prompt.temperature is not None and not 0 <= prompt.temperature < math.inf:
        raise UserError("The temperature must be 0 or more.")


def providers_of(lanes: Sequence[Lane], catalog: Catalog) -> list[Provider]:
    """Checks the line-up, so that a mistake in it stops the race before anything is sent."""
    if not 1 <= len(lanes) <= MAX_LANES:
        raise UserError(f"A race takes 1 to {MAX_LANES} lanes, not {len(lanes)}.")
    for lane in lanes:
        if not lane.model.strip() or not lane.spec.isprintable():
            raise UserError(f"A lane of {lane.provider} needs a model's name, as one line of text.")
        if lane.provider == DEMO:
            pace_of(lane.model)
    providers = [catalog.for_lane(lane) for lane in lanes]
    for lane, provider in zip(lanes, providers, strict=True):
        effort_fields(provider.effort_rules, lane.model, lane.effort)
        if lane.upstream and not provider.can_pin_upstream:
            raise UserError(f"{provider.title} cannot pin an upstream. Clear it on {lane.spec}.")
        if lane.upstream and not re.fullmatch(r"\w[\w ./-]*", lane.upstream):
            raise UserError(f"The upstream of {lane.spec} must be one name, such as groq.")
    return providers


def prompt_for(lane: Lane, prompt: Prompt) -> Prompt:
    """A lane's own settings go before the race's."""
    temperature = prompt.temperature if lane.temperature is None else lane.temperature
    return replace(prompt, max_tokens=lane.max_tokens or prompt.max_tokens, temperature=temperature)


def prompt_key_warning(entries: Sequence[Entry]) -> str:
    """Empty if no prompt holds a key."""
    if not (masks := {mask for entry in entries for mask in entry.prompt_masks}):
        return ""
    keys = "an API key" if len(masks) == 1 else f"{len(masks)} API keys"
    return (
        f"The prompt or system prompt seems to hold {keys}. "
        "Every lane would receive it, and its provider may keep it."
    )


def _plain_request(timeline: Timeline, provider: Provider) -> HttpRequest:
    lane, prompt = timeline.lane, timeline.typed_prompt or timeline.prompt
    call = Call(provider.base_url, lane.model, prompt, provider.preset.quirks, lane.upstream)
    return provider.protocol.request(call)


def set_prompt(timeline: Timeline, typed: Prompt, provider: Provider) -> None:
    """The timeline's prompt becomes what is sent, once extra JSON has had its say."""
    timeline.prompt, timeline.typed_prompt = typed, None
    body = _plain_request(timeline, provider).body
    if (sent := sent_prompt(typed, body, timeline.lane.extra, provider.protocol)) != typed:
        timeline.prompt, timeline.typed_prompt = sent, typed


def request_for(timeline: Timeline, provider: Provider) -> HttpRequest:
    """The whole request but for its credentials. The lane's extra JSON has the last word."""
    lane, request = timeline.lane, _plain_request(timeline, provider)
    headers = {"Content-Type": "application/json"} | request.headers | provider.headers
    body = merged(request.body, effort_fields(provider.effort_rules, lane.model, lane.effort))
    return HttpRequest(request.url, merged(body, lane.extra), headers)


def credentials_for(
    timeline: Timeline,
    provider: Provider,
    keys: Keys,
    options: Options,
    prompt_masks: Sequence[str] = (),
) -> Credentials:
    """May wait for the keyring or a token server."""
    if timeline.simulated:
        return Credentials()
    key_applies = timeline.lane.base_url and origin(provider.base_url) == options.url_key_origin
    masks = dict.fromkeys(prompt_masks, "the prompt")
    masks |= dict.fromkeys(masks_in(timeline.lane.extra), "the lane's extra JSON")
    return keys.credentials(provider, options.url_key if key_applies else None, masks)


def entry_for(
    timeline: Timeline,
    provider: Provider,
    keys: Keys,
    options: Options,
    prompt_masks: Sequence[str] = (),
) -> Entry:
    """The job holds masks until `Entry.signed_now`. May wait as `credentials_for` does."""
    request = request_for(timeline, keys.addressed(provider))
    provider.protocol.check_request(timeline.lane.sent_model, request.body)
    try:
        credentials = credentials_for(timeline, provider, keys, options, prompt_masks)
    except UserError as error:
        return Entry(timeline, None, str(error))
    body = json.dumps(request.body, ensure_ascii=False).encode()
    job = Job(
        request.url,
        request.headers | credentials.headers_for("POST", request.url, body),
        body,
        provider.protocol.name,
        timeline.lane.sent_model,
        credentials.secrets,
        options.timeout_s,
    )
    return Entry(timeline, job, credentials=credentials, prompt_masks=tuple(prompt_masks))
