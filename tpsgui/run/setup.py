"""A race or benchmark with everything slow or fallible done, so that it can start at once."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from tpsgui import __version__
from tpsgui.grading.choices import labels_of
from tpsgui.measure.counting import CountTokens, estimate_tokens, sampled_tokens
from tpsgui.measure.masked import edited_case
from tpsgui.measure.timeline import Evidence, Timeline
from tpsgui.model.plan import Plan
from tpsgui.model.redaction import with_edited_prompts
from tpsgui.model.run import Request, Run, RunKind, prompt_of
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.prompts.traffic import Traffic
from tpsgui.protocols.fields import Json
from tpsgui.run.targets import Target, request_for
from tpsgui.system.addresses import crosses_network_unencrypted, is_loopback, origin
from tpsgui.system.masks import without_masks

DEFAULT_TIMEOUT_S = 300.0


@dataclass(frozen=True)
class Options:
    timeout_s: float = DEFAULT_TIMEOUT_S
    url_key: str | None = field(default=None, repr=False)
    """The key from `--key-env`, for the origin below and no other."""
    url_key_origin: str = ""
    location: str | None = None
    """None leaves it to the settings."""
    private: bool = False
    """False leaves it to the settings."""


@dataclass
class Setup:
    """Its plan and cases hold masks in place of secrets, which targets put back as they send."""

    kind: RunKind
    plan: Plan
    cases: list[Case]
    targets: list[Target]
    options: Options
    """With the location and private mode settled."""
    prompt_masks: list[str]
    """The masks of the keys that prompts hold. The user must agree before those are sent."""
    vocabulary: CountTokens | None
    """Fixed here, so that the whole run is counted one way. None if it is not installed."""
    race_requests: list[Request] = field(default_factory=list)
    evidence: dict[int, Evidence] = field(default_factory=dict)
    """By lane, what earlier races say about the next reply."""
    traffic: Traffic | None = None
    """The whole of the file that its cases were drawn from."""
    _prompt_tokens: dict[tuple[int, int], int] = field(default_factory=dict)

    @property
    def count_tokens(self) -> CountTokens:
        return self.vocabulary or estimate_tokens

    @cached_property
    def answer_labels(self) -> frozenset[str]:
        return labels_of(self.cases)

    @property
    def exposed_origins(self) -> list[str]:
        """Where a key would cross the network unencrypted."""
        keyed = (each.provider.base_url for each in self.targets if each.credentials.secrets)
        return sorted({origin(url) for url in keyed if crosses_network_unencrypted(url)})

    @property
    def leaves_computer(self) -> bool:
        return not all(each.error or is_loopback(each.provider.base_url) for each in self.targets)

    @property
    def prompt_key_warning(self) -> str:
        """Empty if no prompt holds a key."""
        if not (count := len(self.prompt_masks)):
            return ""
        keys = "an API key" if count == 1 else f"{count} API keys"
        return (
            f"The prompt or system prompt seems to hold {keys}. "
            "Every lane would receive it, and its provider may keep it."
        )

    def remove_prompt_keys(self) -> None:
        """ "[key removed]" is then sent in place of each key."""
        self.plan, self.prompt_masks = with_edited_prompts(self.plan, without_masks), []
        self.cases = [edited_case(case, without_masks) for case in self.cases]

    def timeline(self, request: Request, ceiling_tokens: int | None = None) -> Timeline:
        prompt = prompt_of(self.kind, self.plan, request, self.cases[request.case])
        if ceiling_tokens:
            prompt = replace(prompt, max_tokens=ceiling_tokens)
        timeline = self.targets[request.lane].timeline(prompt)
        timeline.has_ceiling = bool(ceiling_tokens)
        timeline.vocabulary = self.vocabulary is not None
        timeline.evidence = self.evidence.get(request.lane, timeline.evidence)
        timeline.prompt_tokens = self._prompt_tokens.get((request.lane, request.case))
        return timeline

    def count_prompt(self, request: Request, prompt: Prompt) -> int:
        """Standard tokens. Each case is counted once for each lane, which may take a moment."""
        if (key := (request.lane, request.case)) not in self._prompt_tokens:
            self._prompt_tokens[key] = sampled_tokens(prompt.all_text(), self.count_tokens)
        return self._prompt_tokens[key]

    def check(self, request: Request) -> Json:
        """The request's body. Raises UserError if its lane's protocol or model would refuse it."""
        target = self.targets[request.lane]
        body = request_for(self.timeline(request), target.provider).body
        provider = target.provider
        provider.protocol.check_request(target.lane.sent_model, body, provider.preset.quirks)
        return body

    def new_run(self) -> Run:
        now, options = datetime.now().astimezone(), self.options
        return Run(
            str(uuid.uuid4()),
            self.plan,
            [target.description for target in self.targets],
            now.isoformat(timespec="microseconds"),
            now.tzname() or "",
            options.location or "",
            __version__,
            options.private,
            kind=self.kind,
            traffic=self.traffic,
        )
