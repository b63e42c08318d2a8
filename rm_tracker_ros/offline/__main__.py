"""`python -m rm_tracker_ros.offline` is `rm-tracker`."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
