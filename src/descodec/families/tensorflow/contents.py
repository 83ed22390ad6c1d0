"""What a SavedModel, a checkpoint or one message holds. A command imports what it asks for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from descodec.display.remarks import caveat
from descodec.display.summary import Summary
from descodec.errors import Problem
from descodec.families.family import FILE, Contents
from descodec.families.parts import ModelPart, ModelParts, catalog_of, tensor_part
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.object_graphs import (
    CHECKPOINT_OBJECTS,
    KERAS,
    OBJECTS,
    Object,
    object_catalog,
)
from descodec.families.tensorflow.recognition import (
    CHECKPOINT,
    KERAS_METADATA,
    is_model_file,
    name_files_beside_checkpoint,
)
from descodec.path import AnyDepth, Name, Path, Qualified, Step
from descodec.query.parts import Stored
from descodec.reflect.plan import Plan
from descodec.tensors.tensor import Signature, Tensor, Tensors

# The graphs of a profiled run are only parts of a model.
_WHOLE_MODELS = ("tensorflow.GraphDef", "tensorflow.MetaGraphDef", "tensorflow.SavedModel")


class ModelContents(Contents):
    @property
    def _type(self) -> str:
        return self.source.codec.name if self.source.found.has_messages else CHECKPOINT

    def _message(self) -> Any:
        return schema()[self._type].decode(self.source.data())

    @cached_property
    def _tensors(self) -> Tensors:
        from descodec.families.tensorflow.checkpoints.checkpoint import open_checkpoint

        return open_checkpoint(self.source.found.path)

    def tensors(self) -> Tensors | None:
        has_some = self.source.found.kind == CHECKPOINT or is_model_file(self.source.found.path)
        return self._tensors if has_some else None

    def summary(self, everything: bool) -> Summary | None:
        from descodec.families.tensorflow.summaries import summarize

        return summarize(self.source, self.tensors(), everything)

    def signatures(self) -> list[Signature] | None:
        from descodec.families.tensorflow.summaries import signatures_in

        has_some = self._type in ("tensorflow.SavedModel", "tensorflow.MetaGraphDef")
        return signatures_in(self.meta_graphs()) if has_some else None

    def meta_graphs(self) -> Sequence[Any]:
        """Those of a SavedModel, or a MetaGraphDef itself."""
        message = self._message()
        return list(message.meta_graphs) if self._type == "tensorflow.SavedModel" else [message]

    def constants(self) -> Iterable[tuple[Path, Tensor]]:
        from descodec.families.tensorflow.tensors import constants_in  # It needs NumPy.

        return constants_in(self._message()) if self._type in _WHOLE_MODELS else ()

    def float_attributes(self) -> Iterator[tuple[Path, Sequence[float]]]:
        from descodec.families.tensorflow.graphs import float_attrs

        return float_attrs(self._message()) if self._type in _WHOLE_MODELS else iter(())

    def problems(self, structure_only: bool) -> list[Problem]:
        if self.source.found.kind != FILE:
            from descodec.families.tensorflow.validation import problems_of

            name_files_beside_checkpoint(self.source.found)
            return problems_of(self.source.found, lambda: self._tensors, structure_only)
        from descodec.families.tensorflow.loading import model_problems

        if self._type not in _WHOLE_MODELS:
            return []
        if is_model_file(self.source.found.path):
            caveat("variables and assets are checked only if its folder is named")
        return list(model_problems(self._message(), structure_only))

    def parts(self, first: Step) -> ModelParts:
        """Objects are another way to what is there anyway, so only a path to them reads them."""
        if (tensors := self.tensors()) is None:
            return {}
        parts, file = {"tensors": tensor_part(tensors)}, self.source.found.path
        if first == Name(CHECKPOINT_OBJECTS):
            from descodec.families.tensorflow.checkpoints.checkpoint import checkpoint_objects

            parts[CHECKPOINT_OBJECTS] = _object_part(checkpoint_objects(tensors))
        if is_model_file(file):
            from descodec.families.tensorflow import saved_model  # It needs pathlib.

            if first == Name(OBJECTS):
                parts[OBJECTS] = _object_part(saved_model.model_objects(file))
            for start, files in saved_model.files_beside(file).items():
                stored = {name: Stored(each, list) for name, each in files.items()}
                parts[start] = ModelPart(catalog_of([sorted(files)]), stored)
            plan, is_reached = schema()[KERAS_METADATA].plan, first in (Name(KERAS), AnyDepth())
            data = saved_model.keras_metadata(file) if is_reached else b""
            parts[KERAS] = ModelPart(plan, data, plan)
        return parts


def _object_part(objects: Sequence[Object]) -> ModelPart:
    def members(each: Object) -> list[tuple[Step, object, Plan | None]]:
        return [(Qualified(each.plan.name), each.message.SerializeToString(), each.plan)]

    stored = {each.name: Stored(each.plan, partial(members, each)) for each in objects}
    return ModelPart(object_catalog(objects), stored)
