"""A provider as it stands: its preset, with the user's settings and the environment applied."""

import os
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tpsgui.protocols.base import Protocol
from tpsgui.protocols.effort import EffortRule, effort_choices
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.presets import Preset, PresetQuestion, presets
from tpsgui.providers.saved import Endpoint
from tpsgui.providers.urls import clean_base_url
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable

DEMO = "demo"
_ANSWER = re.compile(r"[\w.:-]+", re.ASCII)


@dataclass(frozen=True)
class Provider:
    name: str
    preset: Preset
    """For an endpoint of the user's, one made up from it."""
    base_url: str
    """Empty until the preset's questions are answered."""
    saved: Endpoint
    key_env: tuple[str, ...] = ()
    """The variables whose key may go to this address."""
    cloud: str = ""
    """The cloud whose credentials may go to this address."""

    @property
    def title(self) -> str:
        return self.preset.title

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.preset.protocol]

    @property
    def is_preset(self) -> bool:
        return self.name in presets() and not self.saved.protocol

    @property
    def needs_key(self) -> bool:
        return bool(self.preset.key_env) and self.preset.key_env[0] in self.key_env

    @property
    def effort_rules(self) -> tuple[EffortRule, ...]:
        own = self.preset.quirks.effort
        return self.protocol.effort if own is None else own

    @property
    def efforts(self) -> tuple[str, ...]:
        """The values of `Lane.effort` worth offering, besides the empty one."""
        return () if self.name == DEMO else effort_choices(self.effort_rules)

    @property
    def can_pin_upstream(self) -> bool:
        return bool(self.preset.quirks.pin_upstream)

    @property
    def headers(self) -> dict[str, str]:
        """The headers that the preset adds to every request. None of them is secret."""
        answered = {q.header: self.answer(q) for q in self.preset.asks if q.header}
        return self.preset.quirks.headers | {name: text for name, text in answered.items() if text}

    def setting(self, name: str) -> str:
        return next((self.answer(q) for q in self.preset.asks if q.name == name), "")

    def answer(self, question: PresetQuestion) -> str:
        from_env = next(filter(None, map(os.environ.get, question.env)), "")
        given = self.saved.answers.get(question.name) or from_env or question.default
        given = re.sub(r"^https://([^/?#]*).*", r"\1", given.strip()).rstrip("/")
        return given.partition(".")[0] if question.first_label else given

    def unanswered(self) -> list[PresetQuestion]:
        """The questions whose answer is missing or cannot be part of an address or header."""
        return [
            question
            for question in self.preset.asks
            if ((answer := self.answer(question)) or not question.optional)
            and not (_ANSWER.fullmatch(answer) and answer.startswith(question.prefix))
        ]

    def missing_key(self, alternative: str = "") -> UserError:
        remedy = f"Save one, or set {self.key_env[0]}. {alternative}"
        return UserError(f"{self.title} needs a key. {remedy}".strip())

    def check_complete(self) -> None:
        for question in self.unanswered():
            if question.header:
                raise UserError(
                    f"{question.title} must look like {question.example}, or be left empty."
                )
        if not self.base_url:
            if not self.preset.asks:
                raise UserError(f"{self.preset.address_env} does not hold a valid address.")
            missing = self.unanswered() or self.preset.asks
            flags = " ".join(f"--set {q.name}={q.example}" for q in missing)
            raise UserError(
                f"{self.title} needs its {' and '.join(q.title.lower() for q in missing)}. Set "
                f"that under Providers, or with `tpsgui providers add {self.name} {flags}`."
            )


def _moved_by_environment(preset: Preset) -> str:
    address = os.environ.get(preset.address_env, "").strip().rstrip("/")
    if not address:
        return preset.base_url
    usual = urlsplit(preset.base_url)
    if "://" not in address:
        address = f"http://{address}" + ("" if re.search(r":\d+$", address) else f":{usual.port}")
    # The same variable tells the server where to listen, so it may name every interface or none.
    return re.sub(r"//(0\.0\.0\.0)?:", "//127.0.0.1:", address) + usual.path


def _usual_url(provider: Provider) -> str:
    """Empty if the answers or the environment do not make an address."""
    preset = provider.preset
    if not (preset.asks or preset.address_env):
        return preset.base_url
    if provider.unanswered():
        return ""
    answers = {question.name: provider.answer(question) for question in preset.asks}
    special = (url.base_url for url in preset.special_urls if url.when.items() <= answers.items())
    url = next(special, preset.base_url).format_map(answers)
    try:
        return clean_base_url(url if answers else _moved_by_environment(preset), provider.protocol)
    except UserError:
        return ""


def provider_from(name: str, saved: Endpoint) -> Provider:
    own_env = (saved.key_env,) if saved.key_env else ()
    # An endpoint keeps its name even if a later release gives that name to a preset.
    if saved.protocol in PROTOCOLS or name not in presets():
        preset = Preset(printable(saved.title) or name, saved.base_url, saved.protocol)
        return Provider(name, preset, saved.base_url, saved, own_env)
    provider = Provider(name, presets()[name], "", saved)
    usual_url = _usual_url(provider)
    base_url = saved.base_url or usual_url
    at_home = not saved.base_url or origin(base_url) == origin(usual_url)
    key_env = own_env + (provider.preset.key_env if at_home else ())
    cloud = provider.preset.cloud if at_home else ""
    return replace(provider, base_url=base_url, key_env=key_env, cloud=cloud)
