"""Run the node with the real tracker, which throws or is slow on frames whose first pixel asks for it."""

import runpy
import sys
import time

THROW, SLOW = (1, 2, 3), (4, 5, 6)
SLOW_STEP = 0.1

if __name__ == "__main__":
    from rm_tracker_ros.core import Tracker

    real_update = Tracker.update

    def update(self, image, *arguments, **keywords):
        mark = tuple(image[0, 0].flat)
        if mark == THROW:
            raise RuntimeError("CUDA out of memory")
        if mark == SLOW:
            time.sleep(SLOW_STEP)
        return real_update(self, image, *arguments, **keywords)

    Tracker.update = update
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
