"""Writing tensors as an .npz file that `numpy.load` opens without pickle or plug-ins."""

from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from descodec.errors import LimitError, UsageError
from descodec.files.locations import FileLike
from descodec.files.writing import atomic_write
from descodec.tensors.dtypes import Array, standard_dtype
from descodec.tensors.tensor import MAX_PADDING, Tensor, Tensors

_LONGEST_NAME = 0xFFFF - len(".npy")


def write_tensors(stored: Tensors, out: FileLike) -> None:
    """Writes each tensor under the key that it was stored with, a chunk at a time."""
    if not stored:
        raise UsageError("no variables are stored here", file=stored.location)
    with atomic_write(out, has_index=True) as stream, ZipFile(stream, "w") as archive:
        for tensor in stored.tensors.values():
            name = tensor.key
            if "\0" in name or len(name.encode()) > _LONGEST_NAME:
                raise UsageError("a zip file cannot hold this name", path=tensor.path)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if tensor.dtype.width:
                    _write_numbers(member, tensor)
                else:
                    np.lib.format.write_array(member, _fixed_width(tensor), allow_pickle=False)


def _write_numbers(member: IO[bytes], tensor: Tensor) -> None:
    dtype = standard_dtype(tensor.dtype.numpy)
    header: dict[str, Any] = {"descr": dtype.str, "fortran_order": False, "shape": tensor.shape}
    np.lib.format.write_array_header_1_0(member, header)
    for chunk in tensor.chunks():
        member.write(chunk.astype(dtype, copy=False).tobytes())


def _fixed_width(tensor: Tensor) -> Array:
    """NumPy's byte strings lose trailing zeros, so where any has one, each length is kept too."""
    strings = tensor.read().reshape(-1)
    lengths = [len(string) for string in strings]
    width = max(lengths, default=0) or 1
    if (padding := width * len(lengths) - sum(lengths)) > max(MAX_PADDING, 16 * sum(lengths)):
        raise LimitError(
            f"bringing its strings to one width takes {padding:,} bytes of padding",
            path=tensor.path,
        )
    fixed = strings.astype(f"S{width}")
    if any(string.endswith(b"\0") for string in strings):
        fields = [("length", "<i8"), ("data", f"V{width}")]
        fixed = np.rec.fromarrays([lengths, fixed.view(f"V{width}")], dtype=fields)
    return fixed.reshape(tensor.shape)
