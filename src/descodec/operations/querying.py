"""Applying `--select`, `--where` and `--limit` to an input."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from descodec.display.remarks import remark
from descodec.files.records import OnDamage
from descodec.inputs.reading import Input
from descodec.query.records import Conditions, Query, Selection


def query_for(source: Input, select: Selection, where: Conditions) -> Query:
    return Query(source.family.root(source.codec.plan), select, where)


def queried(
    source: Input,
    query: Query,
    limit: int | None,
    render: Callable[[bytes], bytes] = bytes,
    on_damage: OnDamage | None = None,
    **options: Any,
) -> Iterator[bytes]:
    """Renders what is selected of the records that pass. `options` are those of `Input.map`."""

    def apply(data: bytes) -> bytes | None:
        return render(query.project(data)) if query.holds(data) else None

    results = source.map(apply, on_damage, **options)
    yield from islice((result for result in results if result is not None), limit)
    for text in query.unmet():
        remark(f"{source.name}: {text}")
