"""Examples and SequenceExamples as tables: a column for each feature, as tfx-bsl gives them."""

from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from descodec.convert.arrow.arrays import LIST_NAMES, is_list, is_mixed
from descodec.convert.arrow.buffers import UNKNOWN, Group
from descodec.convert.arrow.columns import array_of, list_array
from descodec.convert.arrow.examples.filler import ExampleFiller, Feature, Features
from descodec.convert.arrow.examples.rows import SEQUENCES
from descodec.convert.arrow.tabulator import Pick, Tabulator, element_at
from descodec.convert.arrow.widening import in_order
from descodec.display.text import spell
from descodec.errors import UsageError
from descodec.path import Key, Name, Path
from descodec.reflect.plan import Field

_FEATURE = [Name, Name, Key]  # The steps of `features.feature["label"]`.


def is_of_feature(pick: Pick) -> bool:
    """Whether a pick is a feature or a feature list, or an index into one, of whatever kind."""
    if not all([type(step) for step in path.steps[:3]] == _FEATURE for path in pick.paths):
        return False
    is_whole = all(len(path.steps) == len(_FEATURE) for path in pick.paths)
    names_no_kind = len({path.steps[3:] for path in pick.paths}) > 1
    return is_whole or (names_no_kind and all(map(_indices, pick.paths)))


def _indices(path: Path) -> list[Key]:
    """Those that follow the feature's name. There are none unless each picks one element."""
    steps = [step for step in path.steps[len(_FEATURE) :] if not isinstance(step, Name)]
    keys = [step for step in steps if isinstance(step, Key)]
    return keys if len(keys) == len(steps) else []


class ExampleTabulator(Tabulator):
    """Each pick, if there are any, must be one that `is_of_feature`."""

    def columns(self, group: Group, normalized: bool) -> dict[str, pa.Array]:
        holders = [Features(field, self._wanted(field)) for field in self.plan.fields]
        rest = ExampleFiller(self.plan, group, holders, normalized).rest
        self.width = sum(len(holder.by_name) for holder in holders) + 1
        count = group.count
        if self.picks:
            return {pick.name: _picked(pick, holders, count) for pick in self.picks}
        for name in (name for holder in holders for name in holder.by_name):
            if name in (SEQUENCES, UNKNOWN) or "\0" in name:  # Arrow cuts a name at a NUL.
                raise UsageError(f"a feature is called {spell(name)}, which cannot name a column")
        columns = {name: _values(feature, count) for name, feature in holders[0].by_name.items()}
        if len(holders) > 1 and (names := in_order(holders[1].by_name)):
            lists = [_steps(holders[1].by_name[name], count) for name in names]
            columns[SEQUENCES] = pa.StructArray.from_arrays(lists, names)
        if rest.count or (count and not columns):
            columns[UNKNOWN] = array_of(rest, count)
        return {name: columns[name] for name in in_order(columns)}

    def _wanted(self, holder: Field) -> set[str] | None:
        names = {name for pick in self.picks for name in _names(pick, holder)}
        return names if self.picks else None


def _names(pick: Pick, holder: Field) -> list[str]:
    """The name, if any, that a pick has in the context or in the feature lists."""
    keys = {path.steps[2] for path in pick.paths if path.steps[0] == holder.step}
    return [str(key.value) for key in keys if isinstance(key, Key)]


def _picked(pick: Pick, holders: list[Features], count: int) -> pa.Array:
    found = [
        make(holder.by_name[name], count)
        for holder, make in zip(holders, [_values, _steps], strict=False)
        for name in _names(pick, holder.field)
        if name in holder.by_name
    ]
    if len(found) > 1:
        message = f"{pick.name} is both a feature and a feature list; select {pick.paths[0]}"
        raise UsageError(f"{message} or {pick.paths[-1]}")
    column = found[0] if found else pa.nulls(count)
    for index in _indices(pick.paths[0]):
        if is_mixed(column.type):
            raise UsageError(f"{pick.name} has values of several kinds; select the whole feature")
        column = element_at(column, index) if is_list(column.type) else pa.nulls(count)
    return column


def _values(feature: Feature, count: int) -> pa.Array:
    """Lists of one kind or, if the feature has several, a struct with a list for each."""
    kinds = {
        name: array_of(lists, count).cast(pa.large_list(type))
        for lists, (type, name) in zip(feature.lists, LIST_NAMES.items(), strict=True)
        if lists is not None
    }
    if len(kinds) < 2:
        return next(iter(kinds.values()), pa.nulls(count))
    is_unset = reduce(pc.and_, [array.is_null() for array in kinds.values()])
    return pa.StructArray.from_arrays(list(kinds.values()), list(kinds), mask=is_unset)


def _steps(feature: Feature, count: int) -> pa.Array:
    feature.steps.pad(count)
    steps = _values(feature, feature.steps.end)
    return list_array(feature.steps, steps).cast(pa.large_list(steps.type))
