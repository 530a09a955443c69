"""A race or a benchmark as a tpsgui command for a POSIX shell. It never holds a key."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from typing import NamedTuple

from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.plan_file import plan_text
from tpsgui.model.redaction import masked_plan, with_edited_prompts
from tpsgui.model.run import RunKind
from tpsgui.run.lane_secrets import masks_in
from tpsgui.run.setup import DEFAULT_TIMEOUT_S, Options
from tpsgui.system.addresses import origin
from tpsgui.system.masks import without_masks
from tpsgui.system.secrets import SecretFinder

KEY_VARIABLE = "API_KEY"

_LONGEST_INLINE = 2000
# A terminal would act on these as they are pasted, or hide them.
_UNPASTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class CommandLine(NamedTuple):
    text: str
    removed_a_key: bool
    """From a prompt, which now reads "[key removed]" there."""
    needs_key_variable: bool


def command_line(
    kind: RunKind, plan: Plan, options: Options, known_keys: Iterable[str] = ()
) -> CommandLine:
    """A secret of a lane stays a mask, which this computer's keyring fills in."""
    masked = masked_plan(plan, SecretFinder([*known_keys, *filter(None, [options.url_key])]))
    plan = with_edited_prompts(masked, without_masks)
    addresses = [lane.as_lane().base_url for lane in plan.plan_lanes]
    has_key = options.url_key_origin in {origin(url) for url in addresses if url}
    flags = ["--key-env", KEY_VARIABLE] if has_key else []
    flags += ["--private"] if options.private else []
    if kind == "race" and (words := _race_words(plan)):
        text = shlex.join([*_program(), "race", *words, *flags])
    else:
        words = ["race", "--plan", "-"] if kind == "race" else ["bench", "-"]
        # TOML keeps each string on one line, so that no line of it can be the closing word.
        toml = _UNPASTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", plan_text(plan))
        text = f"{shlex.join([*_program(), *words, *flags])} <<'PLAN'\n{toml}PLAN"
    return CommandLine(text, masks_in(plan) != masks_in(masked), has_key)


def _program() -> list[str]:
    if shutil.which("tpsgui"):
        return ["tpsgui"]
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "tpsgui"]


def _race_words(plan: Plan) -> list[str]:
    """Empty if flags cannot say all of it, or would be hard to read."""
    workload, lanes = plan.workload, plan.plan_lanes
    effort, extra = lanes[0].effort, lanes[0].extra
    alike = all(lane == PlanLane(lane.lane, effort=effort, extra=extra) for lane in lanes)
    if not (alike and workload.prompt) or workload.prompt.startswith("-") or workload.max_steps:
        return []
    words = [workload.prompt, "--lane", *(lane.lane for lane in lanes)]
    values = {
        "system": workload.system,
        "max-tokens": workload.max_tokens,
        "temperature": workload.temperature,
        "effort": effort,
        "extra": json.dumps(extra, ensure_ascii=False) if extra else "",
        "timeout": None if plan.timeout_s == DEFAULT_TIMEOUT_S else plan.timeout_s,
    }
    for flag, value in values.items():
        if text := "" if value is None else str(value):
            words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    words += ["--one-at-a-time"] if plan.one_at_a_time else []
    whole = " ".join(words)
    return [] if len(whole) > _LONGEST_INLINE or _UNPASTABLE.search(whole) else words
