"""The entry point: sub-commands, logging and exit codes."""

import argparse
import logging
from collections.abc import Sequence

from .evaluation import command as evaluate

log = logging.getLogger("rm_tracker_ros")

COMMANDS = {"eval": evaluate}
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
    try:
        return 0 if COMMANDS[args.command].run(args) else 1
    except (ValueError, OSError, ImportError) as error:
        log.error("%s", error)
        return BAD_INPUT
    except KeyboardInterrupt:
        log.error("interrupted")
        return INTERRUPTED
