"""TensorFlow's files, without TensorFlow.

Each name is imported when it is first used, so that NumPy costs nothing until there is an array.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from descodec.comparing import diff
    from descodec.tf.bundled import schema
    from descodec.tf.checkpoint import Checkpoint, read_checkpoint
    from descodec.tf.npz import write_npz
    from descodec.tf.tensors import to_numpy
    from descodec.tf.validation import validate

__all__ = ["Checkpoint", "diff", "read_checkpoint", "schema", "to_numpy", "validate", "write_npz"]

_HOMES = {
    "Checkpoint": "tf.checkpoint",
    "diff": "comparing",  # It opens any file, so it lives above this package.
    "read_checkpoint": "tf.checkpoint",
    "schema": "tf.bundled",
    "to_numpy": "tf.tensors",
    "validate": "tf.validation",
    "write_npz": "tf.npz",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"descodec.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
