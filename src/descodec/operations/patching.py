"""Applying a patch to a file."""

from descodec.codec import Codec
from descodec.convert.drops import watch_drops
from descodec.diffing.patching.apply import apply
from descodec.diffing.patching.patch_file import Patch
from descodec.errors import UsageError
from descodec.files.formats import FORMATS, WRITABLE, split_name
from descodec.files.locations import FileLike, blame, location_of
from descodec.files.writing import is_same_file
from descodec.inputs.reading import Input
from descodec.operations.diff import require_message
from descodec.operations.output import Output
from descodec.operations.rendering import ConvertOptions


def output_for(source: Input, target: FileLike, to: str | None) -> Output:
    """The format is `to`, or what the target's name says, or else the source's."""
    require_message(source)
    name = location_of(target)
    if to is None and split_name(name)[1] is None and not is_same_file(name, source.location):
        to = source.format if source.format in WRITABLE else None
        if to is None:
            raise UsageError(f"a patched message cannot be written as {source.format}", file=name)
    output = Output(source, target, to, ConvertOptions())
    if FORMATS[output.format].frame is None:
        raise UsageError(f"a patched message cannot be written as {output.format}")
    if to or not output.is_in_place:
        output.options = output.options._replace(indent=2)
    return output


def apply_to_file(output: Output, patch: Patch, reveal: bool) -> None:
    source, codec = output.source, output.source.codec
    with blame(source.name):
        data = source.data(partial=True)
        if output.is_in_place:
            _refuse_to_cut(codec, data)
        data = apply(codec.plan, data, patch, reveal)
        if not FORMATS[output.format].notation:  # Text keeps the order of its keys.
            data = codec.encode(codec.decode(data), partial=True)
        payload = output.renderer()(data)
    output.write([payload])


def _refuse_to_cut(codec: Codec, data: bytes) -> None:
    """Under an older schema, a number may be too wide for its field. Reading it shows that."""
    with watch_drops() as lost:
        codec.to_text_bytes(data)
    if lost:
        raise UsageError(f"writing over it would lose {lost[0]}; write to another file")
