"""Owns what races need, from the helper processes to the keys, and starts them."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tpsgui.demo.client import DemoServer
from tpsgui.engine.client import Engine
from tpsgui.measure.counting import estimate_tokens, sampled_tokens
from tpsgui.measure.masked import edited_prompt, masked_prompt
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.lanes import distinct
from tpsgui.providers.prices import OwnPrices, Pricing, cost_of, load_price_list
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.race.curl import curl_command
from tpsgui.race.entries import (
    Entry,
    Options,
    check_prompt,
    credentials_for,
    entry_for,
    prompt_for,
    providers_of,
    request_for,
    set_prompt,
)
from tpsgui.race.experience import Experience
from tpsgui.race.lane_secrets import LaneSecrets, masks_in
from tpsgui.race.live import LiveLane, Race
from tpsgui.race.saving import Keeping, Saver, keeping_for
from tpsgui.race.vocabulary import Vocabulary
from tpsgui.store.history import History
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder, without_masks
from tpsgui.system.threads import in_background


class Racer:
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
        self.on_saved: Callable[[], None] = lambda: None
        """Runs after each write to the history, on any thread."""
        self.notify = notify
        self._saver = Saver(self.history, notify, lambda: self.on_saved())
        self._demo = DemoServer()
        self._experience = Experience(self.history)
        self._races: list[Race] = []

    def warm_up(self, lanes: Sequence[Lane]) -> None:
        self.engine.launch()
        self.vocabulary.start_loading()
        if any(lane.provider == DEMO for lane in lanes):
            self._demo.launch()

    async def prepare(
        self, lanes: Sequence[Lane], prompts: Sequence[Prompt], options: Options
    ) -> list[Entry]:
        """Everything slow, before any clock starts. There is a prompt for each lane."""
        lanes = [self.secrets.masked(lane) for lane in lanes]
        providers = providers_of(lanes, self.catalog)
        prompts = [prompt_for(lane, prompt) for lane, prompt in zip(lanes, prompts, strict=True)]
        for prompt in prompts:
            check_prompt(prompt)
        self.warm_up(lanes)
        labels = distinct([lane.label or lane.spec for lane in lanes])
        planned = [
            (_timeline(lane, label, prompt, provider), await self._located(lane, provider))
            for lane, label, prompt, provider in zip(lanes, labels, prompts, providers, strict=True)
        ]
        entries = await in_background(lambda: self._entries(planned, options))
        await self.vocabulary.settled_locally()
        await in_background(lambda: self._count_prompts(entries))
        await self.engine.ready()
        return entries

    def remove_prompt_keys(self, entries: Sequence[Entry]) -> None:
        """Changes the entries, so that "[key removed]" is sent in place of each key."""
        for entry in entries:
            timeline, provider = entry.timeline, self.catalog.for_lane(entry.timeline.lane)
            typed = timeline.typed_prompt or timeline.prompt
            set_prompt(timeline, edited_prompt(typed, without_masks), provider)
            if entry.job:
                body = request_for(timeline, provider).body
                entry.job.body = json.dumps(body, ensure_ascii=False).encode()

    def start(
        self, entries: Sequence[Entry], one_at_a_time: bool = False, save: bool = True
    ) -> Race:
        counter = self.vocabulary.count_tokens  # one way of counting for the whole race
        for entry in entries:
            entry.timeline.vocabulary = counter is not None
        keeping, pricings = entries[0].keeping, [entry.pricing for entry in entries]
        on_lane_end = partial(self._lane_ended, keeping if save else None, pricings)
        race = Race(
            self.engine,
            entries,
            counter or estimate_tokens,
            on_lane_end,
            one_at_a_time,
            keeping.location,
        )
        self._races = [each for each in (*self._races, race) if not each.finished.is_set()]
        return race

    async def curl(self, timeline: Timeline, options: Options) -> str:
        provider = await self._located(timeline.lane, self.catalog.for_lane(timeline.lane))
        if timeline.simulated:
            return curl_command(timeline, provider, has_key=False)
        given = timeline.lane.base_url and origin(provider.base_url) == options.url_key_origin
        has_key = bool(given or self.keys.source(provider))
        return curl_command(timeline, self.keys.addressed(provider), has_key)

    def close(self) -> None:
        for race in self._races:
            race.stop()  # or a queued lane would start the engine again
        self.engine.close()
        self._demo.close()
        self.vocabulary.close()
        self._saver.flush()

    async def _located(self, lane: Lane, provider: Provider) -> Provider:
        """The demo has an address only once its server runs."""
        if lane.provider != DEMO:
            return provider
        return replace(provider, base_url=await self._demo.base_url())

    def _entries(self, planned: list[tuple[Timeline, Provider]], options: Options) -> list[Entry]:
        """Waits for the disk and the keyring."""
        keeping = keeping_for(options.location, options.private, self.notify)
        if not all(timeline.simulated for timeline, _ in planned):
            self.catalog.move_secrets_to_keyring()
        self.secrets.save(timeline.lane for timeline, _ in planned)
        prompt_masks = self._mask_prompts(planned, options)
        self._experience.inform([timeline for timeline, _ in planned])
        own_prices, entries = self.prices.all(), []
        for timeline, provider in planned:
            pricing = Pricing(own_prices.get(timeline.lane.price_key), provider.preset.price_id)
            entry = entry_for(timeline, provider, self.keys, options, prompt_masks)
            entries.append(replace(entry, pricing=pricing, keeping=keeping))
        if any(entry.pricing.price_id for entry in entries):
            load_price_list()
        return entries

    def _mask_prompts(
        self, planned: list[tuple[Timeline, Provider]], options: Options
    ) -> list[str]:
        """Returns the masks that the prompts then hold. The keys behind them stay in memory."""
        own_keys: list[str] = []
        for timeline, provider in planned:
            with suppress(UserError):  # the lane's entry will name what is missing
                own_keys += credentials_for(timeline, provider, self.keys, options).secrets
        finder = SecretFinder(own_keys)
        masked = {each: masked_prompt(each, finder) for each in {t.prompt for t, _ in planned}}
        later = [finder.text(text) for text in options.later_prompts]
        for timeline, provider in planned:
            set_prompt(timeline, masked[timeline.prompt], provider)
            self.vault.hold_masked(provider.base_url, finder.found)
        return masks_in([*masked.values(), *later])

    def _count_prompts(self, entries: Sequence[Entry]) -> None:
        count, counts = self.vocabulary.count_tokens or estimate_tokens, {}
        for timeline in (entry.timeline for entry in entries):
            if (prompt := timeline.prompt) not in counts:
                texts = (prompt.system, *(message.text for message in prompt.messages))
                counts[prompt] = sampled_tokens(" ".join(filter(None, texts)), count)
            timeline.prompt_tokens = counts[prompt]

    def _lane_ended(
        self, keeping: Keeping | None, pricings: list[Pricing], race: Race, lane: LiveLane
    ) -> None:
        lane.timeline.cost = cost_of(lane.timeline, lane.tally, pricings[race.lanes.index(lane)])
        if keeping:
            self._saver.save(race.ended_so_far(), keeping.private)
            self._experience.learn(race, lane)


def _timeline(lane: Lane, label: str, prompt: Prompt, provider: Provider) -> Timeline:
    where = (provider.title, provider.protocol.name, provider.base_url)
    return Timeline(lane, label, prompt, *where, simulated=lane.provider == DEMO)
