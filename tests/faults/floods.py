"""Bodies that never end, or that unpack to far more than the cap on memory."""

import gzip
import itertools
import zlib

from tpsgui.system.limits import MB

GZIP = {"Content-Encoding": "gzip"}
DEEP = b'{"a":' * 100_000 + b"1" + b"}" * 100_000


def endless(piece, gap_s=0):
    """With a gap of 2 ms, a second of it stays under the limit on a reply's size."""
    return itertools.cycle([piece * (1 + 65_536 // len(piece)), gap_s])


def trickle():
    return itertools.cycle([b"x", 1])


def bomb(piece=b"x"):
    """A gzip stream of about 1 GB, which stops short of its trailer."""
    packer, block = zlib.compressobj(wbits=31), piece * (MB // len(piece))
    first, again = (packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 1000


def double_bomb():
    return gzip.compress(bomb())
