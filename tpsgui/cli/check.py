"""`tpsgui check`."""

import argparse
import asyncio
from contextlib import closing

from tpsgui.cli.consent import warn_before_sending
from tpsgui.cli.lane_flags import lanes_from, options_from
from tpsgui.cli.output import say
from tpsgui.measure.timeline import Prompt
from tpsgui.model.names import timeline_names
from tpsgui.run.check import check_prompt_for, finding, follow_check, passed
from tpsgui.run.racer import Racer
from tpsgui.text.phrases import printable


def run(arguments: argparse.Namespace) -> int:
    return asyncio.run(_check(arguments))


async def _check(arguments: argparse.Namespace) -> int:
    with closing(Racer(say)) as racer:
        lanes = lanes_from(arguments, racer.catalog)
        prompt = check_prompt_for(Prompt("", "", arguments.max_tokens, arguments.temperature))
        setup = await racer.prepare(lanes, [prompt] * len(lanes), options_from(arguments, lanes))
        warn_before_sending(setup)
        race = racer.start(setup, arguments.one_at_a_time, save=False)
        await follow_check(race, lambda _: None)
    names = timeline_names([lane.timeline for lane in race.lanes])
    for name, lane in zip(names, race.lanes, strict=True):
        print(printable(f"{name}: {finding(lane)}"))
    return 0 if all(map(passed, race.lanes)) else 1
