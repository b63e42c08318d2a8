"""The output messages as rclpy's classes."""

from array import array
from functools import cache, partial
from importlib import import_module
from typing import Any

from ..stream.messages import Messages


@cache
def _message_class(name: str) -> Any:
    package, folder, kind = name.split("/")
    return getattr(import_module(f"{package}.{folder}"), kind)


MESSAGES = Messages(_message_class, partial(array, "f"))
