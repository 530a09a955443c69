"""Set tpsgui up in `.venv`, then start it or its tests. Needs nothing but Python 3.11 or newer.

python3 packaging/bootstrap.py run [tpsgui arguments]
python3 packaging/bootstrap.py test [pytest arguments]     in parallel, unless given -n0
python3 packaging/bootstrap.py setup     what `test` needs, without running it
"""

from __future__ import annotations  # so that an older Python gets as far as the version check

import ctypes
import hashlib
import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

OLDEST_PYTHON = (3, 11)
MOST_TEST_WORKERS = 6  # each takes about 500 MB
ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))

# What PySide6's wheel and its offscreen, X11 and Wayland plugins link to, with Debian's package.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libX11.so.6": "libx11-6",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libstdc++.so.6": "libstdc++6",
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libwayland-egl.so.1": "libwayland-egl1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-glx.so.0": "libxcb-glx0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxcb.so.1": "libxcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libz.so.1": "zlib1g",
    "libzstd.so.1": "libzstd1",
}
KEYRING_TEST_PROGRAMS = {"dbus-run-session": "dbus", "gnome-keyring-daemon": "gnome-keyring"}


def say(message: str) -> None:
    print(f"bootstrap: {message}", file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(message)
    sys.exit(1)


def succeeds(*command: str, quiet: bool = False) -> bool:
    # Standard input and output belong to tpsgui, which may read a prompt and print JSON.
    output = subprocess.DEVNULL if quiet else sys.stderr
    try:
        return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) == 0
    except OSError:
        return False


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_from_system(for_tests: bool) -> dict[str, str]:
    """Each library, program or module that is missing, with the Debian package that has it."""
    missing = {name: package for name, package in QT_LIBRARIES.items() if not loads(name)}
    if for_tests:
        missing.update({n: p for n, p in KEYRING_TEST_PROGRAMS.items() if not shutil.which(n)})
    if not Path(PYTHON).exists() and importlib.util.find_spec("ensurepip") is None:
        missing["ensurepip"] = f"python3.{sys.version_info.minor}-venv"
    return missing


def name_in_this_release(package: str) -> str:
    """Ubuntu 24.04 and Debian 13 added "t64" to the names of some libraries."""
    renamed = f"{package}t64"
    known = subprocess.run(["apt-cache", "pkgnames", renamed], capture_output=True, text=True)
    return renamed if renamed in known.stdout.split() else package


def install_with_apt(packages: list[str]) -> None:
    sudo = [] if succeeds("test", "-w", "/var/lib/dpkg") else ["sudo"]
    apt_get = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    say(f"Installing with {' '.join([*sudo, 'apt-get'])}: {' '.join(packages)}")
    succeeds(*apt_get, "update")  # one dead source fails this, and the rest may still do
    install = ["install", "-y", "--no-install-recommends", *map(name_in_this_release, packages)]
    if not succeeds(*apt_get, *install):
        say(f"That failed. As root, run: apt-get update && apt-get {shlex.join(install)}")


def set_up_linux(for_tests: bool) -> None:
    """Only warns of what stays missing: a terminal race needs none of it, and X11 only some."""
    missing = missing_from_system(for_tests)
    if not missing:
        return
    if Path("/etc/debian_version").exists():
        install_with_apt(sorted(set(missing.values())))
    else:
        say(
            f"This system lacks {', '.join(missing)}, so the window may not open. Install them "
            "with your package manager; `dnf provides '*/NAME'`, `pacman -F NAME` or "
            "`zypper search --provides NAME` names the package."
        )


def set_up_venv(for_tests: bool) -> None:
    # The folder is in the fingerprint because an editable install points at it.
    sources = [os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes(), CONSTRAINTS.read_bytes()]
    fingerprint = hashlib.sha256(b"\0".join(sources)).hexdigest()
    stamps = [VENV / "installed-to-run", *([VENV / "installed-to-test"] if for_tests else [])]
    if Path(PYTHON).exists() and all(s.exists() and s.read_text() == fingerprint for s in stamps):
        return
    if not succeeds(PYTHON, "-m", "pip", "--version", quiet=True):
        say(f"Creating {VENV}")
        if not succeeds(sys.executable, "-m", "venv", "--clear", str(VENV)):
            shutil.rmtree(VENV, ignore_errors=True)
            fail(f"Could not create {VENV}. The cause is above.")
    say("Installing Python packages. The first time takes a minute or two.")
    project = f"{ROOT}[dev]" if for_tests else str(ROOT)
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    if not succeeds(*pip, "install", "--constraint", str(CONSTRAINTS), "--editable", project):
        fail("pip could not install the packages. Fix the cause above and run this again.")
    for stamp in stamps:
        stamp.write_text(fingerprint)


def hand_over(*arguments: str) -> NoReturn:
    command = [PYTHON, *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows has no exec that keeps the exit status. The child gets Ctrl+C too, and handles it.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    if sys.version_info < OLDEST_PYTHON:
        fail(f"tpsgui needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    action, *rest = arguments or [""]
    if action not in ("run", "test", "setup"):
        print(__doc__, file=sys.stderr)
        sys.exit(0 if action in ("-h", "--help") else 2)
    for_tests = action != "run"
    if sys.platform == "linux":
        set_up_linux(for_tests)
    set_up_venv(for_tests)
    if action == "run":
        hand_over("-P", "-m", "tpsgui", *rest)
    if action == "test":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        # Tests start hundreds of processes, which would each compile tpsgui afresh.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.chdir(ROOT)
        workers = min(max(2, os.cpu_count() or 1) + 1, MOST_TEST_WORKERS)  # tests also wait
        hand_over("-m", "pytest", f"--numprocesses={workers}", "--dist=loadgroup", *rest)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
