"""Which columns a table has: those of its type, or those that `--select` asks for."""

from itertools import takewhile

from descodec.convert.arrow.columns import PLAIN_TABLE, TableStyle
from descodec.convert.arrow.examples.columns import ExampleTabulator, is_of_feature
from descodec.convert.arrow.tabulator import ColumnStep, Pick, Tabulator
from descodec.path import AnyElement, Key, Keyed
from descodec.query.binding import Bound, Root, paths_of
from descodec.query.records import Query, Selection, column_name
from descodec.reflect.features import has_features


def tabulator_for(
    root: Root, select: Selection = None, style: TableStyle = PLAIN_TABLE
) -> Tabulator:
    assert root.plan is not None
    picks = _picks(root, select)
    if has_features(root.plan) and all(map(is_of_feature, picks)):
        return ExampleTabulator(root.plan, picks)
    return Tabulator(root.plan, picks, style)


def _picks(root: Root, select: Selection) -> list[Pick]:
    """A path that searches, or that leads into bytes, gives what holds its parts, cut down."""
    picks = []
    for selector in Query(root, select).selectors:
        paths = paths_of(selector.bounds)
        steps = _common_start([_steps(bound) for bound in selector.bounds])
        is_plain = all(len(path.steps) == len(steps) for path in paths) and not any(
            isinstance(step, Keyed) for path in paths for step in path.steps
        )
        narrow = None if is_plain else Query(root, paths).project
        if not is_plain:  # What is left of a list is at other indices.
            steps = [AnyElement() if isinstance(step, Key) else step for step in steps]
        picks.append(Pick(column_name(selector.path), paths, steps, narrow))
    return picks


def _steps(bound: Bound) -> list[ColumnStep]:
    """The steps of a path, as far as they go by fields and elements."""
    steps: list[ColumnStep] = []
    for step, place in zip(bound.path.steps, bound.places, strict=True):
        if place.field and step == place.field.step:
            steps.append(place.field)
        elif isinstance(step, Key | AnyElement | Keyed):
            steps.append(step if isinstance(step, Key) else AnyElement())
        else:
            break
    return steps


def _common_start(routes: list[list[ColumnStep]]) -> list[ColumnStep]:
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*routes, strict=False))
    return [steps[0] for steps in shared]
