# The PyInstaller recipe for Linux, macOS and Windows. packaging/build.py runs it.
import re
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
sys.path.append(SPECPATH)

from assets import draw_icon, fetch_vocabulary
from notices import write_notices

from tpsgui import __version__

UNUSED_MODULES = [
    "PIL.AvifImagePlugin",
    "PySide6.QtNetwork",
    "PySide6.QtTest",
    "pkg_resources",
    "readline",  # GPL
    "setuptools",
    "tkinter",
]
UNUSED_FILES = re.compile(
    # Signing in to AWS needs these few of botocore's hundreds of services.
    r"botocore/data/(?!(sts|sso|sso-oidc|signin)/)[^/]+/"
    r"|PySide6/(Qt/)?translations/"
    r"|PySide6/.*plugins/(egldeviceintegrations|generic|imageformats/(?!(lib)?q(gif|jpeg|svg|webp)))"
    r"|PySide6/.*(eglfs|linuxfb|minimal|vkkhr|vnc|gtk3|opengl32sw)"
    r"|.*(virtualkeyboard|Qt6?(EglFS|Network|Pdf|Qml|Quick))",  # the keyboard is GPL only
    re.IGNORECASE,
)
# Every Linux desktop has the rest, and its drivers and fonts need its own versions of them.
LINUX_LIBRARIES = [
    f"lib{name}.so*"
    for name in (
        *("bz2", "crypto", "ffi", "lzma", "mpdec", "sqlite3", "ssl", "xkbcommon", "xkbcommon-x11"),
        *(
            f"xcb-{x}"
            for x in ("cursor", "icccm", "image", "keysyms", "render-util", "shape", "util", "xkb")
        ),
    )
]

work = Path(workpath)
icon = None if sys.platform == "linux" else str(draw_icon(work))
analysis = Analysis(
    [str(HERE / "launch.py")],
    # Commands, export writers and child processes are imported by name.
    hiddenimports=[
        *collect_submodules("tpsgui", on_error="raise"),
        *collect_submodules(
            "genai_prices", filter=lambda name: "cli" not in name and "__main__" not in name
        ),
        *collect_submodules("keyring.backends"),
        "tiktoken_ext.openai_public",
    ],
    datas=[
        *collect_data_files("tpsgui.resources"),
        *collect_data_files("tpsgui", subdir="docs"),
        *collect_data_files("genai_prices"),
        *copy_metadata("genai-prices"),
        *copy_metadata("keyring"),  # its entry points name the back ends
        (str(fetch_vocabulary(work)), "tpsgui/resources/vocabulary"),
    ],
    excludes=UNUSED_MODULES,
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(LINUX_LIBRARIES)
files = [
    entry
    for entry in analysis.binaries + analysis.datas
    if not UNUSED_FILES.match(Path(entry[0]).as_posix())
]
sources = [source for _, source, _ in [*analysis.scripts, *analysis.pure, *files] if source]
papers = [HERE.parents[1] / "LICENSE", write_notices(work / "THIRD-PARTY-NOTICES.txt", sources)]
modules = PYZ(analysis.pure)


def program(name, console):
    return EXE(
        modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


programs = [program("tpsgui", console=sys.platform == "linux")]
if sys.platform == "win32":  # where a program has either a console always or none at all
    programs.append(program("tpsgui-cli", console=True))

if sys.platform == "darwin":
    BUNDLE(
        COLLECT(*programs, files, [(p.name, str(p), "DATA") for p in papers], name="tpsgui"),
        name="tpsgui.app",
        icon=icon,
        bundle_identifier="app.tpsgui",
        version=__version__,
        info_plist={
            "LSAppNapIsDisabled": True,  # a benchmark goes on behind other windows
            "NSHighResolutionCapable": True,
            "NSLocalNetworkUsageDescription": "To measure model servers on your network.",
        },
    )
else:
    COLLECT(*programs, files, name="tpsgui")
    if sys.platform == "linux":
        papers += [*(HERE / "linux").iterdir(), HERE.parents[1] / "resources/icons/tpsgui.svg"]
    for paper in papers:
        shutil.copy(paper, Path(DISTPATH, "tpsgui"))
