"""Races through the real measuring process."""

import asyncio

from tpsgui.measure.timeline import Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.reports.request_json import result_of
from tpsgui.run.setup import Options

PROMPT = Prompt("Say words.", max_tokens=1000)


async def start(racer, *specs, prompt=PROMPT, **options):
    lanes = [parse_lane(spec) for spec in specs]
    return racer.start(await racer.prepare(lanes, [prompt] * len(lanes), Options(**options)))


async def results(race):
    await asyncio.wait_for(race.finished.wait(), 60)
    return [result_of(lane.timeline) for lane in race.lanes]


async def run(racer, *specs, **options):
    return await results(await start(racer, *specs, **options))


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.005)
