import sys

from tpsgui.cli.main import main

sys.exit(main())
