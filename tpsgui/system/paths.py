"""Where files live. `TPSGUI_HOME` moves them all."""

import os
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import platformdirs


def _home() -> Path | None:
    home = os.environ.get("TPSGUI_HOME")
    return Path(home).expanduser().absolute() if home else None


def config_dir() -> Path:
    return _home() or platformdirs.user_config_path("tpsgui", appauthor=False)


def data_dir() -> Path:
    return _home() or platformdirs.user_data_path("tpsgui", appauthor=False)


def cache_dir() -> Path:
    home = _home()
    return home / "cache" if home else platformdirs.user_cache_path("tpsgui", appauthor=False)


def manual_dir() -> Path:
    """`docs/` is inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parents[1]
    return package / "docs" if (package / "docs").is_dir() else package.parent / "docs"


def resource(name: str) -> Traversable:
    return files("tpsgui.resources").joinpath(name)
