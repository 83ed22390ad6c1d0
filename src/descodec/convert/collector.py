"""Pausing the garbage collector while a large tree of containers is built.

The tree has no cycles, yet Python 3.11 would scan it again and again as it grows. Later versions
never collect in the middle of compiled code.
"""

import gc
import sys
from typing import Final

_LARGE: Final = 32_768 if sys.version_info < (3, 12) else sys.maxsize


def pause(size: int) -> bool:
    """Takes the size of the input in bytes, and returns what to pass to `resume`."""
    if size < _LARGE or not gc.isenabled():
        return False
    gc.disable()
    return True


def resume(paused: bool) -> None:
    if paused:
        gc.enable()
