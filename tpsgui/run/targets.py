"""A lane that is ready to be sent to, and the one place where its requests are built."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tpsgui.demo.pace import pace_of
from tpsgui.engine.messages import Job
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.run import RunLane
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.base import Call, HttpRequest
from tpsgui.protocols.effort import effort_fields
from tpsgui.protocols.fields import merged
from tpsgui.protocols.sent_prompt import sent_prompt
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.prices import Pricing
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES


@dataclass
class Target:
    lane: Lane
    label: str
    provider: Provider
    endpoint: str
    """The base URL that results name. The demo's, which changes with each launch, is left empty."""
    credentials: Credentials = field(default_factory=Credentials)
    pricing: Pricing = field(default_factory=Pricing)
    error: str = ""
    """Why nothing can be sent to it: a key is missing or cannot be read."""

    @property
    def simulated(self) -> bool:
        return self.lane.provider == DEMO

    @property
    def description(self) -> RunLane:
        provider = self.provider
        where = (provider.title, provider.protocol.name, self.endpoint)
        return RunLane(self.label, *where, self.simulated)

    def timeline(self, prompt: Prompt) -> Timeline:
        """An empty timeline. The lane's settings, and then its extra JSON, have the last word."""
        lane, provider = self.lane, self.provider
        temperature = prompt.temperature if lane.temperature is None else lane.temperature
        prompt = replace(
            prompt, max_tokens=lane.max_tokens or prompt.max_tokens, temperature=temperature
        )
        where = (provider.title, provider.protocol.name, self.endpoint)
        timeline = Timeline(lane, self.label, prompt, *where, simulated=self.simulated)
        if lane.extra:
            body = _plain_request(timeline, provider).body
            if (sent := sent_prompt(prompt, body, lane.extra, provider.protocol)) != prompt:
                timeline.prompt, timeline.typed_prompt = sent, prompt
        return timeline

    def job(self, timeline: Timeline, timeout_s: float) -> Job:
        """The request as it leaves: secrets in place of masks, and a fresh AWS signature."""
        request, credentials = request_for(timeline, self.provider), self.credentials
        url, body = credentials.unmasked(
            request.url, json.dumps(request.body, ensure_ascii=False).encode()
        )
        headers = request.headers | credentials.headers_for("POST", url, body)
        protocol, model = self.provider.protocol.name, self.lane.sent_model
        return Job(url, headers, body, protocol, model, credentials.secrets, timeout_s)


def providers_of(lanes: Sequence[Lane], catalog: Catalog) -> list[Provider]:
    """Checks the line-up, so that a mistake in it stops the run before anything is sent."""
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


def _plain_request(timeline: Timeline, provider: Provider) -> HttpRequest:
    lane, prompt = timeline.lane, timeline.typed_prompt or timeline.prompt
    call = Call(provider.base_url, lane.model, prompt, provider.preset.quirks, lane.upstream)
    return provider.protocol.request(call)


def request_for(timeline: Timeline, provider: Provider) -> HttpRequest:
    """The whole request but for its credentials, and with masks in place of its secrets."""
    lane, request = timeline.lane, _plain_request(timeline, provider)
    headers = {"Content-Type": "application/json"} | request.headers | provider.headers
    body = merged(request.body, effort_fields(provider.effort_rules, lane.model, lane.effort))
    return HttpRequest(request.url, merged(body, lane.extra), headers)
