"""TensorFlow's files, without TensorFlow.

Each name is imported when it is first used, so that NumPy costs nothing until there is an array.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from descodec.tf.bundled import schema
    from descodec.tf.checkpoint import Checkpoint, read_checkpoint
    from descodec.tf.comparison import diff
    from descodec.tf.npz import write_npz
    from descodec.tf.tensors import to_numpy
    from descodec.tf.validation import validate

__all__ = ["Checkpoint", "diff", "read_checkpoint", "schema", "to_numpy", "validate", "write_npz"]

_HOMES = {
    "Checkpoint": "checkpoint",
    "diff": "comparison",
    "read_checkpoint": "checkpoint",
    "schema": "bundled",
    "to_numpy": "tensors",
    "validate": "validation",
    "write_npz": "npz",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
