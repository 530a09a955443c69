"""A lane's request as a curl command for a POSIX shell, with variables in place of secrets."""

import json
import re
import shlex

from tpsgui.measure.events import Notice
from tpsgui.measure.timeline import Timeline
from tpsgui.providers.keys import key_header
from tpsgui.providers.provider import Provider
from tpsgui.run.targets import request_for
from tpsgui.system.masks import MASK_START, MASKED

# Printing would drop these, so the body spells them as JSON escapes.
_UNPRINTED = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _secret_header(name: str, before_secret: str, variable: str) -> str:
    return f'-H {shlex.quote(f"{name}: {before_secret}")}"${variable}"'


def _quoted(text: str) -> str:
    """One shell word, with a variable such as $SECRET_1A2B3C4D for each mask."""
    parts = re.split(f"({MASKED.pattern})", text)
    return "".join(
        f'"$SECRET_{part.removeprefix(MASK_START).upper()}"' if index % 2 else shlex.quote(part)
        for index, part in enumerate(parts)
        if part
    )


def curl_command(timeline: Timeline, provider: Provider, has_key: bool) -> str:
    request = request_for(timeline, provider)
    for event in timeline.events:
        if isinstance(event, Notice) and event.code == "adapted_request":
            # The notice names the field, as the server's rejection did.
            for change in provider.protocol.adaptations(request.body, f"unknown {event.detail}"):
                change.apply(request.body)
    headers = request.headers | provider.saved.headers
    lines = [f"curl --no-buffer --globoff {_quoted(request.url)}"]
    lines += [f"-H {_quoted(f'{name}: {value}')}" for name, value in headers.items()]
    if has_key or provider.needs_key:
        variable = next(iter(provider.key_env), "API_KEY")
        lines += [_secret_header(*header, variable) for header in key_header(provider, "").items()]
    for name in provider.saved.secret_headers:
        lines.append(_secret_header(name, "", "HEADER_" + re.sub(r"\W", "_", name).upper()))
    body = json.dumps(request.body, ensure_ascii=False)
    body = _UNPRINTED.sub(lambda found: f"\\u{ord(found[0]):04x}", body)
    lines.append(f"--data-raw {_quoted(body)}")
    return " \\\n  ".join(lines)
