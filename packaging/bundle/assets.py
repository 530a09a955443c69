"""Files that a bundle needs and the repository does not hold."""

import asyncio
import os
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from tpsgui.run.vocabulary import Vocabulary
from tpsgui.system.paths import resource
from tpsgui.system.tokenizer import FILE_NAME


def draw_icon(folder: Path) -> Path:
    """PyInstaller turns a PNG into Windows' and macOS's formats."""
    reader = QImageReader(str(resource("icons/tpsgui.svg")))
    reader.setScaledSize(QSize(1024, 1024))
    path = folder / "tpsgui.png"
    if not reader.read().save(str(path)):
        raise SystemExit(f"Cannot draw the icon: {reader.errorString()}")
    return path


def fetch_vocabulary(folder: Path) -> Path:
    """As the app does: from TIKTOKEN_CACHE_DIR, or else by download, and checked by its hash."""
    os.environ["TPSGUI_HOME"] = str(folder)
    vocabulary = Vocabulary()
    asyncio.run(vocabulary.find())
    if vocabulary.count_tokens is None:
        raise SystemExit(f"A bundle needs the vocabulary. {vocabulary.status}")
    return Path(os.environ["TIKTOKEN_CACHE_DIR"], FILE_NAME)  # loading names the folder it used
