"""The layers without ROS log through Python's logging. This takes their records to the node's log."""

import logging

from rclpy.node import Node


class _Forwarder(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties each line of code to one severity, so each needs its own call.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def forward_logs(node: Node) -> None:
    logger = logging.getLogger("rm_tracker_ros")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Forwarder(node)], False
