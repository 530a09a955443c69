"""`tpsgui vocabulary`: a short race ends before the download does, so this command waits for it."""

import argparse
import asyncio
from pathlib import Path

from tpsgui.run.vocabulary import Vocabulary


def run(arguments: argparse.Namespace) -> int:
    vocabulary = Vocabulary()
    file = arguments.file
    asyncio.run(vocabulary.install(Path(file)) if file else vocabulary.find())
    print(vocabulary.status)
    return 0 if vocabulary.count_tokens else 1
