"""Owns what races need, from the helper processes to the keys, and starts them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tpsgui.demo.client import DemoServer
from tpsgui.engine.client import Engine
from tpsgui.measure.counting import estimate_tokens
from tpsgui.measure.timeline import Lane, Prompt, Timeline
from tpsgui.providers.catalog import DEMO, Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.lanes import distinct
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.race.entries import Entry, Options, check_prompt, entry_for, prompt_for, providers_of
from tpsgui.race.experience import Experience
from tpsgui.race.live import LiveLane, Race
from tpsgui.race.vocabulary import Vocabulary
from tpsgui.system.threads import in_background


class Racer:
    def __init__(self, notify: Callable[[str], None]) -> None:
        """`notify` tells the user of trouble that belongs to no lane, and may run on any thread."""
        saved = providers_file(notify)
        self.catalog = Catalog(saved)
        self.keys = Keys(Vault(saved))
        self.vocabulary = Vocabulary()
        self.engine = Engine(notify)
        self._demo = DemoServer()
        self._experience = Experience()

    def warm_up(self, lanes: Sequence[Lane]) -> None:
        self.engine.launch()
        self.vocabulary.start_loading()
        if any(lane.provider == DEMO for lane in lanes):
            self._demo.launch()

    async def prepare(
        self, lanes: Sequence[Lane], prompts: Sequence[Prompt], options: Options
    ) -> list[Entry]:
        """Everything slow, before any clock starts. There is a prompt for each lane."""
        providers = providers_of(lanes, self.catalog)
        prompts = [prompt_for(lane, prompt) for lane, prompt in zip(lanes, prompts, strict=True)]
        for prompt in prompts:
            check_prompt(prompt)
        self.warm_up(lanes)
        labels = distinct([lane.label or lane.spec for lane in lanes])
        planned = []
        for lane, label, prompt, provider in zip(lanes, labels, prompts, providers, strict=True):
            simulated = lane.provider == DEMO
            timeline = Timeline(
                lane,
                label,
                prompt,
                provider.title,
                provider.protocol.name,
                provider.base_url,
                simulated,
            )
            timeline.evidence = self._experience.evidence_for(timeline)
            if simulated:
                provider = replace(provider, base_url=await self._demo.base_url())
            planned.append((timeline, provider))
        entries = await in_background(lambda: [entry_for(*p, self.keys, options) for p in planned])
        await self.vocabulary.settled_locally()
        await self.engine.ready()
        return entries

    def start(self, entries: Sequence[Entry]) -> Race:
        counter = self.vocabulary.count_tokens  # one way of counting for the whole race
        for entry in entries:
            entry.timeline.vocabulary = counter is not None
        return Race(self.engine, entries, counter or estimate_tokens, self._lane_ended)

    def close(self) -> None:
        self.engine.close()
        self._demo.close()
        self.vocabulary.close()

    def _lane_ended(self, race: Race, lane: LiveLane) -> None:
        self._experience.learn(lane)
