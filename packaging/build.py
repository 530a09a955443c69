"""Build the bundle for this system into `dist`, and smoke-test it. Needs only Python.

python3 packaging/build.py
"""

import os
import platform
import runpy
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGING = ROOT / "packaging"
WORK = ROOT / "build" / "bundle"
DIST = ROOT / "dist"
PYTHON = WORK / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SYSTEM, FOLDER, PROGRAM = {
    "linux": ("linux", "tpsgui", "tpsgui"),
    "darwin": ("macos", "tpsgui.app", "Contents/MacOS/tpsgui"),
    "win32": ("windows", "tpsgui", "tpsgui.exe"),
}[sys.platform]


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=WORK):
        sys.exit(f"build: {' '.join(map(str, command))} ended with status {status}.")


def install() -> None:
    """Into an environment of its own, since PyInstaller packs whatever it finds importable."""
    if not PYTHON.exists():
        venv.create(WORK / "venv", with_pip=True, symlinks=os.name != "nt")
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)  # setuptools keeps deleted modules
    pip = (PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet")
    run(*pip, "install", "--constraint", PACKAGING / "constraints.txt", f"{ROOT}[bundle]")


def freeze() -> None:
    folders = ("--workpath", WORK, "--distpath", DIST)
    recipe = PACKAGING / "bundle" / "tpsgui.spec"
    run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *folders, recipe)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def pack() -> Path:
    version = runpy.run_path(str(ROOT / "tpsgui" / "__init__.py"))["__version__"]
    stem = DIST / f"tpsgui-{version}-{SYSTEM}-{platform.machine().lower()}"
    archive = Path(f"{stem}.tar.gz" if SYSTEM == "linux" else f"{stem}.zip")
    if SYSTEM == "linux":
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(DIST / FOLDER, FOLDER, filter=_without_owner)
    elif SYSTEM == "macos":  # Python's zip files lose the links that the signature covers
        run("ditto", "-c", "-k", "--keepParent", DIST / FOLDER, archive)
    else:
        shutil.make_archive(str(stem), "zip", DIST, FOLDER)
    return archive


def main() -> None:
    install()
    freeze()
    run(PYTHON, PACKAGING / "smoke.py", "--bundle", DIST / FOLDER / PROGRAM)
    archive = pack()
    print(f"{archive} ({archive.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
