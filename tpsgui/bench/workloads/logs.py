"""The files that a workload names, as one log."""

from pathlib import Path

from msgspec.structs import replace

from tpsgui.cases.log import LogSource, read_log
from tpsgui.model.plan import Workload
from tpsgui.prompts.case import Case


def source_of(workload: Workload) -> LogSource:
    paths = tuple(map(Path, workload.files))
    return LogSource(paths, tuple(workload.fields), workload.time_unit, workload.block_tokens)


def with_source(workload: Workload, source: LogSource) -> Workload:
    return replace(
        workload.with_files(list(map(str, source.paths))),
        field=list(source.fields) if len(source.fields) > 1 else "".join(source.fields),
        time_unit=source.time_unit,
        block_tokens=source.block_tokens,
    )


def cases_in(path: Path, workload: Workload) -> list[Case]:
    """All those of another file, read as the workload's own were. Waits for the disk."""
    return read_log(source_of(workload)._replace(paths=(path,))).all_cases()
