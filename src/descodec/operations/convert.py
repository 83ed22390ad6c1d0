"""Converting one file to another format."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from descodec.errors import UsageError
from descodec.files.formats import FORMATS
from descodec.files.locations import blame
from descodec.files.records import OnDamage
from descodec.operations.output import Output
from descodec.operations.rendering import is_written_out

if TYPE_CHECKING:
    import pyarrow as pa


def convert_file(
    output: Output, on_damage: OnDamage | None = None, at_least: "pa.Schema | None" = None
) -> "pa.Schema | None":
    """Writes an output from its source.

    For a table, returns its schema, which is `at_least` as wide as the one that is given.
    """
    if output.format == "npz":
        _convert_tensors(output)
    elif FORMATS[output.format].syntax == "table":
        return _convert_to_table(output, on_damage, at_least)
    else:
        with blame(output.source.name):
            payloads = _payloads(output, on_damage)
        output.write(payloads)
    return None


def _convert_tensors(output: Output) -> None:
    from descodec.operations.tensors import selected_tensors, tensors_of
    from descodec.tensors.npz import write_tensors  # It needs NumPy.

    options = output.options
    if options.where or options.limit is not None:
        raise UsageError("--where and --limit are for records; --select picks tensors")
    write_tensors(selected_tensors(tensors_of(output.source), options.select), output.target)


def _convert_to_table(
    output: Output, on_damage: OnDamage | None, at_least: "pa.Schema | None"
) -> "pa.Schema":
    from descodec.convert.arrow.columns import style_for
    from descodec.operations.tables import table_for, write_table  # These need pyarrow.

    options = output.options
    rows = (options.select, options.where, options.limit, on_damage, style_for(output.format))
    batches, name = table_for(
        output.source, *rows, unknown=options.unknown, partial=options.partial
    )
    with output.open() as stream:
        batches = output.then_close(batches)
        schema = write_table(
            batches, stream, output.location, output.format, name, at_least, options.terminal
        )
    output.say_what_was_left()
    return schema


def _payloads(output: Output, on_damage: OnDamage | None) -> Iterator[bytes]:
    source, options = output.source, output.options
    if options.select and options.defaults:
        raise UsageError("--defaults would print a zero for each field that --select leaves out")
    is_queried = options.select or options.where
    is_rewritten = is_written_out(output.format) or options.canonical or is_queried
    needs_type = is_rewritten or options.unknown in ("drop", "error") or source.declared
    has_nothing = source.is_empty and not source.declared
    if source.is_stream and (has_nothing or (source.is_binary and not needs_type)):
        return islice(source.records(on_damage), options.limit)  # Only the framing changes.
    render = output.renderer()
    reading = {"unknown": options.unknown, "partial": options.partial}
    if is_queried:
        from descodec.operations.querying import queried, query_for

        query = query_for(source, options.select, options.where)
        return queried(source, query, options.limit, render, on_damage, **reading)
    return islice(source.map(render, on_damage, **reading), options.limit)
