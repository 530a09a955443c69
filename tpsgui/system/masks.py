"""The masks that stand for secrets, such as `••••secret-1a2b3c4d`.

A mask is all that is saved or shown. The keyring holds the secret under the mask's name, and
`Credentials.unmasked` puts it back as a request leaves. On one computer a secret always gets the
same mask. It is made with a salt that stays there, so nobody else can test a guess against it.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile, Versioned
from tpsgui.system.masking import MASK
from tpsgui.system.paths import config_dir

MASK_START = MASK * 4 + "secret-"
MASKED = re.compile(MASK_START + "(?:[0-9a-f]{8}|[0-9a-f]{6})")
"""Those of six digits are unsalted, and come from what earlier releases stored."""

_UNSALTED = re.compile(MASK_START + "([0-9a-f]{6})(?![0-9a-f]{2})")


class SavedSalt(Versioned):
    salt: str = ""


@cache
def _salt(folder: Path) -> bytes:
    """Where it cannot be saved, it lasts until tpsgui closes."""
    file, salt = JsonFile(folder / "salt.json", SavedSalt, lambda _: None), secrets.token_hex(32)
    with suppress(UserError):
        if saved_salt := file.load().salt:
            return saved_salt.encode()
        with file.editing() as saved:
            salt = saved.salt = saved.salt or salt  # another process may have come first
    return salt.encode()


@lru_cache(1024)
def _digits_of(secret: str) -> str:
    digest = hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), b"tpsgui", 50_000)
    return digest[:3].hex()


def _salted_mask(digits: str) -> str:
    return MASK_START + hmac.digest(_salt(config_dir()), digits.encode(), "sha256")[:4].hex()


def mask_for(secret: str) -> str:
    """The salt goes in last, so that an unsalted mask can be salted without its secret."""
    return _salted_mask(_digits_of(secret))


def unsalted_mask_for(secret: str) -> str:
    """Only to test a hash that an earlier release saved. It must never be saved or shown."""
    return MASK_START + _digits_of(secret)


def salted(text: str) -> str:
    """With each unsalted mask replaced by the one that its secret gets today."""
    return _UNSALTED.sub(lambda mask: _salted_mask(mask[1]), text) if MASK in text else text


def unmasked(text: str, secrets: Mapping[str, str]) -> str:
    return MASKED.sub(lambda mask: secrets.get(mask[0], mask[0]), text) if secrets else text


def with_blank_masks(text: str) -> str:
    """For comparing runs, since each computer masks the same secret differently."""
    return MASKED.sub(MASK * 4, text)


def matched_names(names: Sequence[str], known: Iterable[str]) -> list[str]:
    """A name that differs from a known one only in its masks becomes that one.

    Those that are known as they stand come first, since two lanes may differ in nothing but a key.
    """
    known = list(known)
    spare = [each for each in known if each not in names]

    def matched(name: str) -> str:
        alike = (each for each in spare if with_blank_masks(each) == with_blank_masks(name))
        if name in known or (found := next(alike, None)) is None:
            return name
        spare.remove(found)
        return found

    return list(map(matched, names))


def without_masks(text: str) -> str:
    return MASKED.sub("[key removed]", text)
