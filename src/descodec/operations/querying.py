"""Applying `--select`, `--where` and `--limit` to an input.

A key that no record has is an error, for `--where lable=1` would else give an empty dataset. It is
known only at the end of the records. So every stream of results here raises it last, while the
output is still a scratch file.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import Any

from descodec.convert.drops import watch_drops
from descodec.display.remarks import listening, remark
from descodec.errors import Error
from descodec.families.family import Rows
from descodec.files.records import OnDamage
from descodec.inputs.reading import Input
from descodec.query.binding import Root
from descodec.query.records import Conditions, Query, Selection, first_steps


def query_for(source: Input, select: Selection, where: Conditions) -> Query:
    return Query(source.family.root(source.codec.plan), select, where)


def rows_of(
    source: Input, select: Selection, where: Conditions, on_damage: OnDamage | None
) -> Rows | None:
    """The rows that an input's family makes of it, with the columns that a query needs."""
    return source.contents.rows(on_damage, first_steps(select, where))


def queried(
    source: Input,
    query: Query,
    limit: int | None,
    render: Callable[[bytes], bytes],
    on_damage: OnDamage | None,
    **options: Any,
) -> Iterator[bytes]:
    """Renders what is selected of the records that pass. `options` are those of `Input.map`."""
    results = source.map(answering(query, render, projects=True), on_damage, **options)
    return passing(source, query, results, limit)


def answering(
    query: Query, render: Callable[[bytes], bytes], projects: bool
) -> Callable[[bytes], bytes | None]:
    """The function from a record to its result, which is None if it does not pass."""
    is_confirmed = False

    def answer(data: bytes) -> bytes | None:
        nonlocal is_confirmed
        if not is_confirmed:
            query.look_in(data)
            is_confirmed = query.is_confirmed
        if not query.holds(data):
            return None
        return render(query.project(data) if projects else data)

    return answer


def passing(
    source: Input, query: Query, answers: Iterator[bytes | None], limit: int | None
) -> Iterator[bytes]:
    """Yields the first results of `answering`, and then refuses a name that matched nothing."""
    yield from islice((result for result in answers if result is not None), limit)
    if not (query.is_confirmed or source.file.live or source.is_one_of_many):
        for _ in answers:  # A record past the limit may have it.
            if query.is_confirmed:
                break
    require_matches(source, query)


def until_confirmed(query: Query, records: Iterator[bytes]) -> Iterator[bytes]:
    """Takes from `records`, and shows to the query, as many as it needs to find its names."""
    while not query.is_confirmed and (record := next(records, None)) is not None:
        yield record
        with suppress(Error):  # Whoever got the record reports its damage.
            query.look_in(record)


def require_matches(source: Input, query: Query) -> None:
    for text in query.blind_spots():
        remark(f"{source.name}: {text}")
    if not source.is_one_of_many:
        query.require_matches()


def require_matches_in_any(
    inputs: Iterable[AbstractContextManager[Input]],
    select: Selection,
    where: Conditions,
    as_table: bool,
) -> None:
    """Reads inputs until they have shown every name of a query, and refuses it if they do not."""
    queries: dict[str, Query] = {}  # By the name of the records' type.
    for opening in inputs:
        # An input's failures and remarks come when it is converted.
        with suppress(Error), listening(_ignore), watch_drops(), opening as source:
            rows = rows_of(source, select, where, _ignore) if as_table else None
            root = Root(rows.plan) if rows else source.family.root(source.codec.plan)
            query = queries.setdefault(source.codec.name, Query(root, select, where))
            for record in rows.records if rows else source.records(_ignore, partial=True):
                with suppress(Error):
                    query.look_in(record)
                if query.is_confirmed:
                    return
    for query in queries.values():
        query.require_matches()


def _ignore(_: object) -> None:
    pass
