"""Holds descodec's verdicts on mutated models against their runtimes, by hand.

    python tests/gates/mutate.py COUNT SEED MODEL...

Each MODEL is an ONNX file, which needs onnxruntime, or a SavedModel's folder, which needs
TensorFlow. Each of its COUNT mutants has one field changed. Three things must hold:

- A mutant that `diff` calls equal gives the same outputs, at two batch sizes.
- A mutant that `validate` calls ok loads, unless the verdict names what was not checked.
- A mutation that changes the outputs is still listed, and not as derived, beside a second one.

It prints each mutant that breaks one of these, and then the counts.
"""

import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path
from random import Random

import numpy as np

import descodec
import descodec.batch

BATCH_SIZES = (1, 3)
_ORT_DTYPES = {"float": "float32", "double": "float64", "string": "object"}


def fields_of(message, path=""):
    """Yields each field that is set, at any depth, with its path and the message that holds it."""
    for field, value in message.ListFields():
        place = f"{path}.{field.name}"
        yield place, message, field
        if field.message_type is None:
            continue
        if field.message_type.GetOptions().map_entry:
            held = [(key, value[key]) for key in sorted(value) if hasattr(value[key], "ListFields")]
        else:
            held = list(enumerate(value)) if field.is_repeated else [(None, value)]
        for key, inner in held:
            yield from fields_of(inner, place if key is None else f"{place}[{key!r}]")


def another(value, field, strings, random):
    """A value like this one. A string becomes one that the same field has elsewhere."""
    if field.enum_type:
        return random.choice(field.enum_type.values[:12]).number
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return random.choice([value + 1, value * 2, abs(value - 1)])
    if isinstance(value, bytes):
        return value[:-1] + bytes([value[-1] ^ 1]) if value else b"x"
    return random.choice([*random.choices(strings or [""], k=3), value + "_x"])


def mutate(model, random):
    """Changes one field, and says how. Each kind of field is as likely as any other."""
    by_kind = {}
    for found in fields_of(model):
        by_kind.setdefault(found[2].full_name, []).append(found)
    kin = by_kind[random.choice(sorted(by_kind))]
    place, holder, field = random.choice(kin)
    value = getattr(holder, field.name)
    strings = []
    if field.type == field.TYPE_STRING:
        for _, each, _ in kin:
            held = getattr(each, field.name)
            strings += held if field.is_repeated else [held]
    if not field.is_repeated:
        if field.message_type or random.random() < 0.2:
            holder.ClearField(field.name)
            return f"{place} cleared"
        setattr(holder, field.name, new := another(value, field, strings, random))
        return f"{place}: {value!r:.60} -> {new!r:.60}"
    if field.message_type and field.message_type.GetOptions().map_entry:
        del value[key := random.choice(sorted(value))]
        return f"{place}[{key!r}] removed"
    index = random.randrange(len(value))
    if field.message_type or random.random() < 0.3:
        del value[index]
        return f"{place}[{index}] removed"
    old, value[index] = value[index], another(value[index], field, strings, random)
    return f"{place}[{index}]: {old!r:.60} -> {value[index]!r:.60}"


def sample(shape, dtype, batch):
    sizes = [size if isinstance(size, int) and size >= 0 else batch for size in shape]
    numbers = np.random.default_rng(batch).uniform(0, 2, sizes)
    return numbers.astype(str).astype(object) if dtype == "object" else numbers.astype(dtype)


def onnx_calls(path):
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(path)

    def call(batch):
        feeds = {}
        for each in session.get_inputs():
            dtype = each.type.removeprefix("tensor(").removesuffix(")")
            feeds[each.name] = sample(each.shape, _ORT_DTYPES.get(dtype, dtype), batch)
        return session.run(None, feeds)

    return {"graph": call}


def tensorflow_calls(path):
    import tensorflow as tf

    model = tf.saved_model.load(path)

    def call(name, batch):
        signature, feeds = model.signatures[name], {}
        for key, spec in signature.structured_input_signature[1].items():
            shape = spec.shape.as_list() if spec.shape.rank is not None else [None]
            dtype = "object" if spec.dtype == tf.string else spec.dtype.name
            feeds[key] = tf.constant(sample(shape, dtype, batch), spec.dtype)
        return sorted((key, value.numpy()) for key, value in signature(**feeds).items())

    return {name: lambda batch, name=name: call(name, batch) for name in model.signatures}


def outputs(path):
    """What each call gives, as text, or the reason that the model does not load."""
    try:
        calls = tensorflow_calls(path) if os.path.isdir(path) else onnx_calls(path)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    results = {}
    for name, call in calls.items():
        for batch in BATCH_SIZES:
            try:
                with np.printoptions(precision=5):
                    results[name, batch] = repr(call(batch))
            except Exception:
                results[name, batch] = "fails"
    return results


class Runtime:
    """Runs models in another process, because some mutants crash it."""

    def __init__(self):
        self._pool = None

    def outputs(self, path):
        self._pool = self._pool or ProcessPoolExecutor(1, get_context("spawn"))
        try:
            return self._pool.submit(outputs, str(path)).result()
        except BrokenProcessPool:
            self._pool = None
            return "it crashes the runtime"


class Trial:
    """One real model, and its mutants."""

    def __init__(self, source, folder, runtime):
        self._source, self._folder, self._runtime = source, folder, runtime
        self._file = "saved_model.pb" if source.is_dir() else ""
        self._model = descodec.read(source / self._file)
        self._original = self._save("original", self._model)
        self._expected = runtime.outputs(self._original)
        self.loads = not isinstance(self._expected, str)

    def _save(self, name, model):
        path = self._folder / (name + self._source.suffix)
        if self._file:  # The fingerprint would give each mutant away.
            without = shutil.ignore_patterns("fingerprint.pb", self._file)
            shutil.copytree(self._source, path, ignore=without, dirs_exist_ok=True)
            path.chmod(0o755)
        (path / self._file).write_bytes(model.SerializeToString())
        return path

    def _edits(self, path):
        """The paths of the changes that are not derived. None if there is no change at all."""
        try:
            diff = descodec.diff_files(self._original, path)
        except descodec.Error:
            return {"refused"}
        return {str(change.path) for change in diff if not change.derived} if diff else None

    def judge(self, random):
        """Makes one mutant. Yields each thing to count, with what to print if it is a fault."""
        mutant = type(self._model).FromString(self._model.SerializeToString())
        mutation = mutate(mutant, random)
        path = self._save("mutant", mutant)
        found = self._runtime.outputs(path)
        yield "mutants", None
        if self._edits(path) is None:
            yield "equal", None
            if found != self._expected:
                yield "equal, with other outputs", mutation
        (outcome,) = descodec.batch.validate([path])
        if outcome.status == 0:
            yield "ok", None
            (plain,) = descodec.batch.validate([self._original])
            if isinstance(found, str) and outcome.caveats != plain.caveats:
                yield "ok with a caveat, and does not load", None
            elif isinstance(found, str):
                yield "ok, and does not load", f"{mutation}\n    {found!r:.300}"
        if not isinstance(found, str) and found != self._expected:
            yield "changes the outputs", None
            if hiding := self._hidden_by_another(mutant, random):
                yield "hidden", f"{mutation}\n    beside {hiding}"

    def _hidden_by_another(self, mutant, random):
        """Makes a second mutation, and returns it if the first then adds no edit to the diff."""
        seed = random.random()
        alone = type(self._model).FromString(self._model.SerializeToString())
        mutation = mutate(alone, Random(seed))
        if mutate(mutant, Random(seed)) != mutation:
            return None
        one, both = self._save("one", alone), self._save("both", mutant)
        results = self._runtime.outputs(one), self._runtime.outputs(both)
        if results[0] == results[1] or any(isinstance(each, str) for each in results):
            return None
        of_both, of_one = self._edits(both) or set(), self._edits(one) or set()
        return mutation if of_both <= of_one and "refused" not in of_both else None


def main(count, seed, *models):
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    runtime, counts = Runtime(), Counter()
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(model), Path(folder), runtime)
            for number in range(int(count) if trial.loads else 0):
                for verdict, fault in trial.judge(Random(f"{seed} {number} {model}")):
                    counts[verdict] += 1
                    if fault:
                        print(f"{verdict}: {model}: {fault}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
