"""Finding what a path names in an input: in its messages, or in the parts beside them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count

from descodec.display.remarks import remark
from descodec.display.words import counted
from descodec.errors import UsageError
from descodec.families.family import Family
from descodec.inputs.reading import Input, open_input
from descodec.path import AnyDepth, AnyElement, Key, Name, Path, Qualified
from descodec.query.binding import Root, bind
from descodec.query.fields import field_at
from descodec.query.names import Names
from descodec.query.parts import Part, Stored
from descodec.query.selecting import Selector
from descodec.query.values import BYTES
from descodec.reflect.plan import Plan
from descodec.tensors.tensor import Tensor


class Finder:
    """`plan` is the type of the input's messages: None if that is not known, or it has none."""

    def __init__(self, source: Input, plan: Plan | None, path: Path) -> None:
        self.source = source
        is_untyped = plan is None and source.found.has_messages
        family = Family() if is_untyped else source.family
        has_parts = not (is_untyped or _is_in_messages(source, plan, path))
        self.parts = source.contents.parts(path.steps[0]) if has_parts else {}
        root = family.root(plan) if plan else Root(None, embedded=family.rules.embedded)
        starts = {name: part.start for name, part in self.parts.items()}
        root = root._replace(stream=source.is_stream, parts=starts)
        if source.is_stream and self.parts:  # They stand in for the records, which are read by now.
            root = root._replace(plan=None, stream=False)
        self.selector = Selector(root, path, explains=True)

    def find(self, reveal: bool) -> Iterator[Part]:
        """Yields the parts at the path. If there is none, raises a UsageError that says why."""
        found = False
        for part in self._in_records() if self.selector.root.stream else self._in_model():
            found = True
            yield loaded(part)
        for text in self.selector.blind_spots():
            remark(f"{self.source.name}: {text}")
        if not found:
            raise self.selector.nothing_found(reveal)

    def _in_model(self) -> Iterator[Part]:
        source, selector = self.source, self.selector
        first = selector.bounds[0].path.steps[:1]
        for name, (_, value, plan) in self.parts.items():
            if first in [(Name(name),), (AnyDepth(),)]:
                yield from selector.find(Part(value, plan, selector.root.embedded, mark=Name(name)))
        if source.found.has_messages and not any(first == (Name(name),) for name in self.parts):
            yield from selector.parts(sound_data(source, selector.root.plan))

    def _in_records(self) -> Iterator[Part]:
        first = self.selector.bounds[0].path.steps[:1]
        only = first[0].value if first and isinstance(first[0], Key) else None
        indices = count()
        found = self.source.map(lambda data: self.selector.parts(data, next(indices)))
        for index, parts in enumerate(found):
            yield from parts
            if index == only:
                return
        if only is not None:
            raise UsageError(f"there is no {first[0]} among {counted(next(indices), 'record')}")


def _is_in_messages(source: Input, plan: Plan | None, path: Path) -> bool:
    """Whether a path starts at a field or a record, so that no other part need be opened."""
    if not path:
        return True
    first = path.steps[0]
    if plan is not None and field_at(plan, first):
        return True
    return source.is_stream and not isinstance(first, Name)


def sound_data(source: Input, plan: Plan | None) -> bytes:
    """An input's one message. Parts are read one level at a time, and would miss damage."""
    data = source.data()
    if plan is not None:
        source.codec.decode(data)
    return data


def loaded(part: Part) -> Part:
    """Puts a file's bytes, a tensor or the message that it holds in place of what is `Stored`."""
    if not isinstance(part.value, Stored):
        return part
    item = part.value.item
    if isinstance(item, os.PathLike):
        from descodec.files.folders import require_file  # It needs pathlib.

        require_file(item)
        with open(item, "rb") as file:
            return Part(file.read(), None, part.embedded, BYTES, part.parent, part.mark)
    if isinstance(item, Plan) or (isinstance(item, Tensor) and item.holds):
        return part.children()[-1]
    return Part(item, None, part.embedded, None, part.parent, part.mark)


class Presence:
    """Tells, after a comparison has read an input, whether it has anything at some paths.

    A file is opened again. A pipe cannot be, so its records are watched as they pass.
    """

    def __init__(self, source: Input, paths: list[Path]) -> None:
        self.source = source
        self._in_pipe: Names | None = None
        if source.is_stream and not source.can_be_reopened:
            with suppress(UsageError):  # The paths of a run name its parts, which no record has.
                names = Names(source.family.root(source.codec.plan, stream=True), "only", paths)
                indices = count()
                source.watcher = lambda data: names.look_in(data, next(indices))
                self._in_pipe = names

    def has(self, path: Path) -> bool | None:
        """None if that cannot be told."""
        source = self.source
        if source.is_stream and not source.can_be_reopened:
            return None if self._in_pipe is None else path not in self._in_pipe.unseen
        with ExitStack() as stack:
            if source.is_stream:
                files = list(source.shards) or [source.location]
                again = open_input(files, source.schema, source.codec, source.format)
                source = stack.enter_context(again)
            plan = source.codec.plan if source.found.has_messages else None
            with suppress(UsageError):
                return any(Finder(source, plan, path).find(reveal=False))
        return False


def absences(paths: list[Path], a: Presence, b: Presence, b_may_have_more: bool) -> Iterator[str]:
    """Yields a caveat for each path that neither side has, and refuses one that may miss its aim.

    The sides are equal at these paths, so one that can be asked answers for both. If only B has
    one, that part was compared under the name of its partner in A, which the path does not cover.
    """
    for path in paths:
        in_a, in_b = a.has(path), b.has(path)
        if in_a is None and in_b is None:
            remedy = "save one side to a file, or leave the option out"
            raise UsageError(f"only `{path}`: this cannot be looked for in two pipes; {remedy}")
        if not (in_a or in_b):
            if _may_be_misspelt(path, a.source):
                raise UsageError(f"only `{path}`: neither side has this, so it may be misspelt")
            yield f"neither side has anything at {path}"
        elif in_a is False and not b_may_have_more and _may_be_misspelt(path, a.source):
            remedy = "name it as A does, or give --key for its list, or for a model --exact"
            raise UsageError(f"only `{path}`: A has this in another spelling; {remedy}")


def _may_be_misspelt(path: Path, source: Input) -> bool:
    """The schema vouches for the names of fields, but not for keys or the names of features."""
    steps = [step for step in path.steps if not isinstance(step, AnyElement)]
    if not all(isinstance(step, Name | AnyDepth) for step in steps):
        return True
    if source.found.has_messages and _is_only_in_any(path, source):
        return True
    first = next(iter(steps), None)
    if not (isinstance(first, Name) and source.found.has_messages):
        return False
    return source.codec.plan.named(first.name) is None


def _is_only_in_any(path: Path, source: Input) -> bool:
    """An Any may hold any type, so a wrong name there may well be some type's field."""
    with suppress(UsageError):
        bounds = bind(source.family.root(source.codec.plan, source.is_stream), path)
        return all(any(isinstance(step, Qualified) for step in each.path.steps) for each in bounds)
    return False
