"""The entry point: sub-commands, logging and exit codes."""

import argparse
import logging
import signal
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from .evaluation import command as evaluate
from .replay import command as track
from .timing import command as bench

log = logging.getLogger("rm_tracker_ros")

COMMANDS = {"track": track, "eval": evaluate, "bench": bench}
INCOMPLETE = 1
BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0, or 1 for a result that is incomplete or misses a bar, or 2 for input that cannot be used."""
    parser = argparse.ArgumentParser(
        prog="rm-tracker", description="Track a target through recordings, and score and time trackers."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(argv)

    logging.basicConfig(format="rm-tracker: %(message)s")
    log.setLevel(logging.INFO)
    # Being told to stop is like Ctrl-C: videos and bags are finished, so that they can be opened.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return 0 if COMMANDS[args.command].run(args) else INCOMPLETE
    except (ValueError, OSError, ImportError) as error:
        log.error("%s", error)
        return BAD_INPUT
    except BrokenExecutor:
        log.error("a worker process was killed, perhaps for lack of memory")
        return INCOMPLETE
    except KeyboardInterrupt:
        log.error("interrupted")
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
