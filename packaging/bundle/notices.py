"""Third-party notices, written from the list of files that really go into a bundle."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from tpsgui.system.paths import resource
from tpsgui.system.tokenizer import URL

_LICENSES = Path(__file__).parent / "licenses"
_LICENSE_FILE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)
_QT_PACKAGES = ("pyside6_essentials", "shiboken6")  # their wheels hold no licence text
_QT = """\
Copyright (C) The Qt Company Ltd. and other contributors.
Used unmodified under the GNU Lesser General Public License, version 3, which follows with the
General Public License that it builds on. They are shared libraries in this bundle's PySide6 and
shiboken6 folders, and you may replace them with builds of your own.

Source: https://download.qt.io/official_releases/qt/
        https://download.qt.io/official_releases/QtForPython/
Code of others within Qt: https://doc.qt.io/qt-6/licenses-used-in-qt.html
ICU, which Qt brings on Linux: https://www.unicode.org/license.txt
"""

Notice = tuple[str, str]
"""A title and its text."""


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _packages(sources: set[Path]) -> Iterator[Notice]:
    for package in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        files = [Path(str(file.locate())).resolve() for file in package.files or []]
        if sources.isdisjoint(files) or package.name.lower() in ("tpsgui", *_QT_PACKAGES):
            continue
        texts = [_read(f) for f in files if _LICENSE_FILE.match(f.name) or "licenses" in f.parts]
        if not texts:
            raise SystemExit(f"{package.name} is in the bundle, but has no licence file.")
        yield f"{package.name} {package.version}", "\n\n".join(dict.fromkeys(texts))


def _debian_libraries(sources: set[Path]) -> Iterator[Notice]:
    libraries = [f"*/{path.name}" for path in sources if path.match("/usr/lib/*-linux-*/*.so*")]
    if not libraries or not shutil.which("dpkg-query"):
        return
    owners = subprocess.check_output(["dpkg-query", "--search", *libraries], text=True)
    for package in sorted({line.split(":")[0] for line in owners.splitlines()}):
        yield package, _read(Path("/usr/share/doc", package, "copyright"))


def _python() -> Notice:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)  # the second is Windows' place
    # conda's Python on Windows calls it LICENSE_PYTHON.txt.
    found = next(path for folder in folders for path in Path(folder).glob("LICENSE*.txt"))
    return (
        f"Python {platform.python_version()}",
        f"Libraries within it: https://docs.python.org/3/license.html\n\n{_read(found)}",
    )


def write_notices(path: Path, source_files: Iterable[str]) -> Path:
    sources = {Path(file).resolve() for file in source_files}
    gnu = [_read(_LICENSES / name) for name in ("LGPL-3.0.txt", "GPL-3.0.txt")]
    notices = [
        (f"Qt, PySide6 and Shiboken {metadata.version('shiboken6')}", "\n".join([_QT, *gnu])),
        ("Inter", resource("fonts/LICENSE.txt").read_text(encoding="utf-8")),
        ("o200k_base", f"OpenAI's vocabulary for tiktoken, whose licence is below. From\n{URL}"),
        _python(),
        *_packages(sources),
        *_debian_libraries(sources),
    ]
    contents = "".join(f"  {title}\n" for title, _ in notices)
    sections = [f"{'=' * 79}\n{title}\n\n{text.strip()}\n" for title, text in notices]
    head = f"This bundle of tpsgui carries these works, each under its own licence:\n\n{contents}"
    path.write_text("\n".join([head, *sections]), encoding="utf-8")
    return path
