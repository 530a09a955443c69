"""Every provider that a lane can name: the demo, presets, saved endpoints and bare protocols."""

import os
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from msgspec.structs import replace as replace_struct

from tpsgui.measure.timeline import Lane
from tpsgui.protocols.base import Protocol
from tpsgui.protocols.effort import EffortRule, effort_choices
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.presets import Preset, Question, presets
from tpsgui.providers.saved import Endpoint, SavedProviders
from tpsgui.providers.urls import clean_base_url
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile

DEMO = "demo"

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_ANSWER = re.compile(r"[\w.:-]+", re.ASCII)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")
_RESERVED_HEADERS = ("content-length", "transfer-encoding", "connection")
_SECRET_HEADER = re.compile(r"authorization|key|token|secret|cookie|password", re.IGNORECASE)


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

    def setting(self, name: str) -> str:
        return next((self.answer(q) for q in self.preset.asks if q.name == name), "")

    def answer(self, question: Question) -> str:
        from_env = next(filter(None, map(os.environ.get, question.env)), "")
        given = self.saved.answers.get(question.name) or from_env or question.default
        given = re.sub(r"^https://([^/?#]*).*", r"\1", given.strip()).rstrip("/")
        return given.partition(".")[0] if question.first_label else given

    def unanswered(self) -> list[Question]:
        """The questions whose answer is missing or cannot be part of an address."""
        return [
            question
            for question in self.preset.asks
            if not _ANSWER.fullmatch(self.answer(question))
            and (self.answer(question) or not question.optional)
        ]

    def check_complete(self) -> None:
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


def _provider(name: str, saved: Endpoint) -> Provider:
    own_env = (saved.key_env,) if saved.key_env else ()
    # An endpoint keeps its name even if a later release gives that name to a preset.
    if saved.protocol in PROTOCOLS or name not in presets():
        preset = Preset(name, saved.base_url, saved.protocol)
        return Provider(name, preset, saved.base_url, saved, own_env)
    provider = Provider(name, presets()[name], "", saved)
    usual_url = _usual_url(provider)
    base_url = saved.base_url or usual_url
    at_home = not saved.base_url or origin(base_url) == origin(usual_url)
    key_env = own_env + (provider.preset.key_env if at_home else ())
    cloud = provider.preset.cloud if at_home else ""
    return replace(provider, base_url=base_url, key_env=key_env, cloud=cloud)


def check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name) or name.lower() in _RESERVED_HEADERS:
        raise UserError("A header's name is not allowed. Use letters, digits and dashes.")
    if not (value.isascii() and value.isprintable()):
        raise UserError(f"The value of the header {name} must be one line of ASCII text.")


def looks_secret(header_name: str) -> bool:
    return bool(_SECRET_HEADER.search(header_name))


class Catalog:
    def __init__(self, file: JsonFile[SavedProviders]) -> None:
        self._file = file

    def all(self) -> dict[str, Provider]:
        """The user's own endpoints, then the presets."""
        saved = self._file.load().endpoints
        own = sorted(name for name in saved if saved[name].protocol in PROTOCOLS)
        return {name: _provider(name, saved.get(name, Endpoint())) for name in (*own, *presets())}

    def get(self, name: str) -> Provider:
        if provider := self.all().get(name):
            return provider
        if name in PROTOCOLS:
            raise UserError(
                f"{name} is a protocol, so it needs a URL: {name}/MODEL@http://HOST:PORT/PATH."
            )
        raise UserError(f'There is no provider "{name}". `tpsgui providers` lists them.')

    def for_lane(self, lane: Lane) -> Provider:
        if lane.provider == DEMO:
            if lane.base_url:
                raise UserError("A demo lane takes no URL.")
            return Provider(DEMO, Preset("Demo", ""), "", Endpoint())
        if not lane.base_url:
            provider = self.get(lane.provider)
            provider.check_complete()
            return provider
        if lane.provider in PROTOCOLS and lane.provider not in self.all():
            provider = Provider(lane.provider, Preset("", "", lane.provider), "", Endpoint())
        else:
            provider = self.get(lane.provider)
        base_url = clean_base_url(lane.base_url, provider.protocol)
        if provider.base_url and origin(base_url) == origin(provider.base_url):
            return replace(provider, base_url=base_url)
        # Keys and headers stay with the origin that they were given for.
        # Nor do a vendor's prices hold for another server that speaks its protocol.
        title = urlsplit(base_url).netloc
        preset = replace_struct(provider.preset, title=title, key_env=(), price_id="")
        return Provider("", preset, base_url, Endpoint())

    def checked(self, name: str, endpoint: Endpoint) -> Provider:
        """The provider that saving this would make, or an error saying what is wrong with it."""
        if endpoint.protocol or name not in presets():
            if not _NAME.fullmatch(name) or name == DEMO or name in PROTOCOLS:
                raise UserError(
                    "A name has up to 40 lower-case letters, digits, dots and dashes, "
                    'and is neither "demo" nor a protocol\'s.'
                )
            if name in presets() and self.get(name).is_preset:
                raise UserError(f'"{name}" is a preset. Choose another name for your endpoint.')
            if endpoint.protocol not in PROTOCOLS:
                raise UserError(f"The protocol must be one of {', '.join(PROTOCOLS)}.")
        if endpoint.base_url or endpoint.protocol:
            protocol = PROTOCOLS[endpoint.protocol or presets()[name].protocol]
            endpoint = replace_struct(
                endpoint, base_url=clean_base_url(endpoint.base_url, protocol)
            )
        provider = _provider(name, endpoint)
        if unknown := set(endpoint.answers) - {question.name for question in provider.preset.asks}:
            raise UserError(f"{provider.title} has no setting {', '.join(sorted(unknown))}.")
        if endpoint.key_env and not _VARIABLE_NAME.fullmatch(endpoint.key_env):
            raise UserError("Give the variable's name, such as MY_API_KEY, and not the key itself.")
        for header in (*endpoint.headers, *endpoint.secret_headers):
            check_header(header, endpoint.headers.get(header, ""))
        provider.check_complete()
        return provider

    def save(self, provider: Provider) -> None:
        with self._file.editing() as saved:
            saved.endpoints[provider.name] = provider.saved

    def remove(self, name: str) -> None:
        with self._file.editing() as saved:
            saved.endpoints.pop(name, None)
