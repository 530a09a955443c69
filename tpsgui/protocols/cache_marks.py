"""How a request asks for its prefix to be cached."""

import hashlib

from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.fields import Json, without_unset

BREAKPOINT: Json = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def cache_control(prompt: Prompt) -> Json:
    """Anthropic's mark on a block."""
    return {"cache_control": without_unset({"type": "ephemeral", "ttl": prompt.cache_ttl})}


def cache_key(prompt: Prompt) -> str:
    """OpenAI routes requests with one key to one cache, so those that start alike share it."""
    opening = prompt.system or "".join(turn.text for turn in prompt.earlier[:1])
    shared = [opening, *(tool.name + tool.description for tool in prompt.tools)]
    return hashlib.sha256("\n".join(shared).encode(errors="replace")).hexdigest()[:32]
