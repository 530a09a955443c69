"""The request that `race` and `diagnose` take from their arguments."""

import argparse
import re
import sys
from pathlib import Path

from msgspec.structs import replace

from tpsgui.cases.pasted import read_request
from tpsgui.cli.output import say
from tpsgui.prompts.prompt import Prompt
from tpsgui.run.agent import example_agent
from tpsgui.run.prompts import read_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MAX_PROMPT_FILE_BYTES


def prompt_from(arguments: argparse.Namespace) -> Prompt:
    """The flags go before what a request sets. Call it before `lanes_from`."""
    if arguments.prompt is None and arguments.request is None and not arguments.example_agent:
        if len(arguments.lane) < 2 or re.fullmatch(r"[\w.-]+/\S+", arguments.lane[-1]):
            raise UserError("The PROMPT is missing.")
        arguments.prompt = arguments.lane.pop()  # --lane takes every word that follows it
    if (arguments.prompt is not None) + (
        arguments.request is not None
    ) + arguments.example_agent > 1:
        raise UserError("Give only one of PROMPT, --request and --example-agent.")
    if arguments.example_agent:
        prompt = example_agent()
    elif arguments.request is not None:
        prompt = _request(arguments.request)
    else:
        prompt = Prompt(_standard_input() if arguments.prompt == "-" else arguments.prompt)
    return replace(
        prompt,
        system=arguments.system or prompt.system,
        max_tokens=prompt.max_tokens if arguments.max_tokens is None else arguments.max_tokens,
        temperature=prompt.temperature if arguments.temperature is None else arguments.temperature,
    )


def _request(file: str) -> Prompt:
    most_bytes = MAX_PROMPT_FILE_BYTES
    text = _standard_input(most_bytes) if file == "-" else read_prompt(Path(file), most_bytes)
    pasted = read_request(text)
    if pasted.key:
        say("The request's key is not used or saved. Each lane sends its own.")
    if pasted.left_out:
        say(f"Not carried over: {'; '.join(pasted.left_out)}.")
    return pasted.prompt


def _standard_input(most_bytes: int = MAX_PROMPT_BYTES) -> str:
    # What is not UTF-8, or is too long, is refused with the prompt's other faults.
    return sys.stdin.buffer.read(most_bytes + 4).decode("utf-8-sig", "surrogateescape")
