"""A bundle's entry point: it mends the environment that other programs inherit, then starts."""

import os
import sys

from tpsgui.cli.main import main

if sys.platform == "linux":
    # The loader has read the bundle's path by now, and the system's ffmpeg must not follow it.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if users_own := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = users_own
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so our own children set it up again
elif sys.platform == "darwin":
    # Finder's PATH lacks Homebrew, where ffmpeg usually is.
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:/opt/homebrew/bin:/usr/local/bin"

sys.exit(main())
