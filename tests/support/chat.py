"""Pieces of a Chat Completions stream, as steps for `Server`."""

import json

from tests.support.server import head

DONE = b"data: [DONE]\n\n"


def event(body):
    return b"data: %s\n\n" % json.dumps(body).encode()


def chunk(content=None, finish=None, **delta):
    delta |= {} if content is None else {"content": content}
    return event({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


def usage(output_tokens, input_tokens=5, reasoning_tokens=None, **more):
    counts = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens, **more}
    if reasoning_tokens is not None:
        counts["completion_tokens_details"] = {"reasoning_tokens": reasoning_tokens}
    return event({"choices": [], "usage": counts})


def ending(output_tokens, finish="stop"):
    return chunk(finish=finish) + usage(output_tokens) + DONE


def words(count, gap_s=0.002, field="content"):
    """One token in each chunk."""
    return [chunk(**{field: " word"}), gap_s] * count


def reply(*texts):
    """A whole successful response, with a chunk and a token for each text."""
    return [head(), *map(chunk, texts), ending(len(texts))]
