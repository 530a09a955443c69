"""`tpsgui calibrate`."""

import argparse
import asyncio
from contextlib import closing

import msgspec

from tpsgui.cli.output import print_json, say
from tpsgui.run.calibration import calibrate
from tpsgui.run.racer import Racer
from tpsgui.store.calibration import Calibration


def run(arguments: argparse.Namespace) -> int:
    say("Racing the built-in server, which takes a few seconds.")
    calibration = asyncio.run(_calibrate())
    if arguments.json:
        print_json(msgspec.to_builtins(calibration) | {"sentence": calibration.sentence})
    else:
        print(calibration.sentence)
    return 0


async def _calibrate() -> Calibration:
    with closing(Racer(say)) as racer:
        return await calibrate(racer, lambda _: None)
