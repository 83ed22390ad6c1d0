"""The tensors of any model or checkpoint."""

from typing import Any

from descodec.errors import UsageError
from descodec.families.parts import tensor_catalog
from descodec.files.locations import Location, blame
from descodec.inputs.reading import Input, open_input
from descodec.path import Key
from descodec.query.binding import Root, bind
from descodec.query.records import Selection, paths_in
from descodec.tensors.tensor import Tensors


def read_tensors(path: Location) -> Tensors:
    """Maps the names of a checkpoint's, a SavedModel's or an ONNX model's tensors to arrays.

    Each look-up reads that one tensor.
    """
    with open_input(path) as source:
        return tensors_of(source)


def tensors_of(source: Input) -> Tensors:
    with blame(source.name):
        tensors = source.contents.tensors()
        if tensors is None:
            raise UsageError("this is not a model or a checkpoint")
        return tensors


def write_npz(checkpoint: Location, out: Location) -> None:
    """Writes each tensor of a checkpoint or a model to an .npz file, a chunk at a time."""
    from descodec.tensors.npz import write_tensors  # It needs NumPy.

    write_tensors(read_tensors(checkpoint), out)


def selected_tensors(tensors: Tensors, select: Selection) -> Tensors:
    """The tensors that some paths name. With no paths, all of them."""
    root = Root(None, parts={"tensors": tensor_catalog(tensors)})
    names: list[Any] = []
    for bound in (bound for path in paths_in(select) for bound in bind(root, path)):
        steps = bound.path.steps
        if len(steps) > 2 or not bound.end.catalog:
            raise UsageError("only whole tensors can be selected", path=bound.path)
        names += [steps[-1].value] if isinstance(steps[-1], Key) else tensors
    chosen = [tensors.tensors[name] for name in dict.fromkeys(names)]
    return Tensors(tensors.location, chosen) if names else tensors
