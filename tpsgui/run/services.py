"""What any run is set up from: the helper processes, providers, keys, prices and history."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

from tpsgui.demo.client import DemoServer
from tpsgui.engine.client import Engine
from tpsgui.measure.masked import edited_case
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.plan import Plan
from tpsgui.model.redaction import with_edited_prompts
from tpsgui.model.run import RunKind
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.base import Call
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.keys import Keys
from tpsgui.providers.lanes import distinct
from tpsgui.providers.prices import OwnPrices, Pricing, load_price_list
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.run.curl import curl_command
from tpsgui.run.lane_secrets import LaneSecrets, masks_in
from tpsgui.run.private_text import PrivateText
from tpsgui.run.setup import Options, Setup
from tpsgui.run.targets import Target, providers_of
from tpsgui.run.vocabulary import Vocabulary
from tpsgui.store.history import History
from tpsgui.store.settings import Settings, settings_file
from tpsgui.store.text import one_line
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.system.threads import in_background


class Services:
    def __init__(self, notify: Callable[[str], None]) -> None:
        """`notify` tells the user of trouble that belongs to no lane, and may run on any thread."""
        saved = providers_file(notify)
        self.vault = Vault(saved)
        self.catalog = Catalog(saved, self.vault)
        self.keys = Keys(self.vault)
        self.secrets = LaneSecrets(self.catalog, self.vault)
        self.prices = OwnPrices(notify)
        self.vocabulary = Vocabulary()
        self.engine = Engine(notify)
        self.history = History(notify)
        self.private_text: PrivateText | None = None
        """Of the latest private benchmark."""
        self.notify = notify
        self._demo = DemoServer()

    def warm_up(self, lanes: Sequence[Lane]) -> None:
        self.engine.launch()
        self.vocabulary.start_loading()
        if any(lane.provider == DEMO for lane in lanes):
            self._demo.launch()

    async def set_up(
        self,
        kind: RunKind,
        plan: Plan,
        lanes: Sequence[Lane],
        cases: Sequence[Case],
        options: Options,
    ) -> Setup:
        """Does everything slow, before any clock starts. `lanes` have been through `secrets`."""
        providers = providers_of(lanes, self.catalog)
        self.warm_up(lanes)
        labels = distinct([lane.name for lane in lanes])
        targets = [
            Target(lane, label, await self._located(lane, provider), provider.base_url)
            for lane, label, provider in zip(lanes, labels, providers, strict=True)
        ]
        await self.vocabulary.settled_locally()
        setup = await in_background(partial(self._completed, kind, plan, targets, cases, options))
        await self.engine.ready()
        return setup

    def cannot_carry(self, lane: Lane, prompt: Prompt) -> list[str]:
        """The parts of the request that the lane's protocol has no way to send. It is quick."""
        with suppress(UserError):  # a fault of the lane itself is said when it is raced
            provider = self.catalog.for_lane(lane)
            call = Call(provider.base_url, lane.model, prompt, provider.preset.quirks)
            return list(provider.protocol.cannot_carry(call))
        return []

    def credentials(
        self, target: Target, options: Options, prompt_masks: Sequence[str] = ()
    ) -> Credentials:
        """May wait for the keyring or a token server."""
        if target.simulated:
            return Credentials()
        lane, provider = target.lane, target.provider
        key_applies = lane.base_url and origin(provider.base_url) == options.url_key_origin
        masks = dict.fromkeys(prompt_masks, "the prompt")
        masks |= dict.fromkeys(masks_in(lane.extra), "the lane's extra JSON")
        return self.keys.credentials(provider, options.url_key if key_applies else None, masks)

    async def curl(self, timeline: Timeline, options: Options) -> str:
        provider = await self._located(timeline.lane, self.catalog.for_lane(timeline.lane))
        given = timeline.lane.base_url and origin(provider.base_url) == options.url_key_origin
        has_key = not timeline.simulated and bool(given or self.keys.source(provider))
        return curl_command(timeline, provider, has_key)

    def close(self) -> None:
        self.engine.close()
        self._demo.close()
        self.vocabulary.close()

    async def _located(self, lane: Lane, provider: Provider) -> Provider:
        """The demo has an address only once its server runs."""
        if lane.provider != DEMO:
            return self.keys.addressed(provider)
        return dataclasses.replace(provider, base_url=await self._demo.base_url())

    def _completed(
        self,
        kind: RunKind,
        plan: Plan,
        targets: list[Target],
        cases: Sequence[Case],
        options: Options,
    ) -> Setup:
        """Gives the targets their keys and prices, and masks keys in prompts. Blocks."""
        if not all(target.simulated for target in targets):
            self.catalog.move_secrets_to_keyring()
        self.secrets.save(target.lane for target in targets)
        own_keys: list[str] = []
        for target in targets:
            with suppress(UserError):  # the second try, below, names what is missing
                own_keys += self.credentials(target, options).secrets
        finder = SecretFinder(own_keys)
        plan = with_edited_prompts(plan, finder.text)
        masked = cache(finder.text)  # a log repeats its system prompts, tools and histories
        cases = [edited_case(case, masked) for case in cases]
        earlier = [lane.earlier for lane in plan.plan_lanes]
        masks = list(
            dict.fromkeys(m for part in (plan.workload, earlier, *cases) for m in masks_in(part))
        )
        own_prices = self.prices.all()
        for target, planned in zip(targets, plan.plan_lanes, strict=True):
            self.vault.hold_masked(target.provider.base_url, finder.found)
            own_price = planned.price or own_prices.get(target.lane.price_key)
            if planned.usd_per_hour is None:
                target.pricing = Pricing(own_price, target.provider.preset.price_id)
            try:
                target.credentials = self.credentials(target, options, masks)
            except UserError as error:
                target.error = str(error)
        if any(target.pricing.price_id for target in targets):
            load_price_list()
        counter = self.vocabulary.count_tokens
        return Setup(kind, plan, cases, targets, self._with_settings(options), masks, counter)

    def _with_settings(self, options: Options) -> Options:
        """What one command asks for goes before the settings."""
        try:
            settings = settings_file(self.notify).load()
        except UserError as error:
            self.notify(
                f"{error} In case it asks for private mode, this run is saved without its text."
            )
            settings = Settings(private=True)
        location = one_line(settings.location if options.location is None else options.location)
        return dataclasses.replace(
            options, location=location, private=options.private or settings.private
        )
