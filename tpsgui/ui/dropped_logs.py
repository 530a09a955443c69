"""Telling a dropped log from the other things that are dropped on the window."""

from pathlib import Path

from PySide6.QtCore import QMimeData

_OF_LOGS_ALONE = {".jsonl", ".ndjson", ".har", ".parquet", ".gz", ".xlsx", ".log"}
_OF_PROMPTS_TOO = {".json", ".csv", ".tsv", ".txt"}


def dropped_files(source: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in source.urls() if url.isLocalFile()]


def dropped_logs(source: QMimeData, on_prompt: bool = False) -> list[Path]:
    """The prompt box keeps a file that could be one prompt. A rotated log ends in a number."""
    files = dropped_files(source)
    suffixes = _OF_LOGS_ALONE if on_prompt else _OF_LOGS_ALONE | _OF_PROMPTS_TOO
    return files if all(suffixes & {*map(str.lower, file.suffixes)} for file in files) else []
