"""The system's limit on open files, which every stream counts towards."""

import sys

from tpsgui.system.errors import UserError

_FILES_BESIDE_STREAMS = 24


def check_open_file_limit(streams: int) -> None:
    """Connections that the system refuses to open would otherwise pass for a vendor's failures."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard != resource.RLIM_INFINITY and hard < (needed := streams + _FILES_BESIDE_STREAMS):
            raise UserError(
                f"This plan has {streams:,} streams at once and needs {needed:,} open files, "
                f"but this system allows {hard:,}. Raise its hard limit (ulimit -Hn), or lower "
                "the load."
            )
