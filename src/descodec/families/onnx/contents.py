"""What an ONNX input holds."""

import os
from collections.abc import Iterator
from functools import cached_property

from descodec.display.summary import Summary
from descodec.errors import Problem
from descodec.families.family import Contents
from descodec.families.onnx.model import Model, open_model
from descodec.families.onnx.signatures import signature_of
from descodec.families.onnx.summary import summarize
from descodec.families.parts import ModelParts, tensor_part
from descodec.files.writing import protect
from descodec.path import Path, Step
from descodec.tensors.tensor import Signature, Tensor, Tensors


class ModelContents(Contents):
    @cached_property
    def _model(self) -> Model:
        model = open_model(self.source)
        if path := self.source.local_path:
            protect(*[os.path.join(os.path.dirname(path), file) for file in model.external_files])
        return model

    def summary(self, everything: bool) -> Summary:
        return summarize(self._model)

    def tensors(self) -> Tensors:
        return Tensors(self.source.name, [held.tensor for held in self._model.weights])

    def constants(self) -> Iterator[tuple[Path, Tensor]]:
        for body in self._model.bodies:
            for held in body.tensors:
                if held.slot:
                    yield body.slot_path(held.slot), held.tensor

    def parts(self, first: Step) -> ModelParts:
        tensors = [held.tensor for held in self._model.tensors]
        return {"tensors": tensor_part(Tensors(self.source.name, tensors))}

    def signatures(self) -> list[Signature]:
        return [signature_of(self._model)]

    def problems(self) -> list[Problem]:
        from descodec.families.onnx.validation import model_problems

        return list(model_problems(self._model))


class OtherContents(Contents):
    """Any other message, such as a test's input."""

    def problems(self) -> list[Problem]:
        from descodec.families.onnx.loose_tensors import tensor_problems

        return list(tensor_problems(self.source))
