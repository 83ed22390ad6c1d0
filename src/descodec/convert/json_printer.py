"""Wire bytes straight to JSON text, with no dict in between.

The text is what orjson gives for the JSON-style dict, and anything unusual is left to those two.
"""

from typing import Any, Final, final

from librt.base64 import b64encode
from librt.strings import BytesWriter, read_f32_le, read_i32_le
from mypy_extensions import i64, u8
from orjson import dumps

from descodec.convert import json_text, kinds
from descodec.convert.decoder import Decoder
from descodec.convert.json_literals import write_decimal, write_integer, write_spaces, write_string
from descodec.convert.numbers import shortest_decimal
from descodec.convert.plan import Field, Plan
from descodec.convert.rejection import Rejected
from descodec.convert.scalar_reader import Irregular
from descodec.convert.walker import Walker
from descodec.path import Key

_UNKNOWN_KEY: Final = dumps(kinds.UNKNOWN_KEY)


@final
class JsonPrinter(Walker):
    """One conversion. Each item is followed by a comma, and `close` takes the last one back."""

    def __init__(
        self, json_names: bool, enum_names: bool, unknown: i64, indent: int | None
    ) -> None:
        super().__init__(True, enum_names, False, unknown)
        self.json_names: Final = json_names
        self.indent: Final[i64] = indent or 0
        self.pretty: Final = indent is not None
        self.level: i64 = 0
        self.out: Final = BytesWriter()
        self.decoder: Decoder | None = None

    def message(self, plan: Plan, end: i64, depth: i64) -> object:
        if depth == 0:  # The walk may be starting again.
            self.out.truncate(0)
            self.level = 0
        if plan.shape != kinds.PLAIN:
            self.well_known(plan, end, depth)
            return None
        self.open(ord("{"))
        kept = self.fields(None, plan, end, depth)
        if kept is not None:
            self.key(_UNKNOWN_KEY)
            self.base64(kept)
            self.out.append(ord(","))
        self.close(ord("}"))
        return None

    def member(self, into: Any, field: Field, tag: i64, end: i64, depth: i64) -> None:
        start, level = len(self.out), self.level
        self.key(field.quoted_json_name if self.json_names else field.quoted_name)
        try:
            if not field.repeated:
                self.value(field, end, depth)
            elif field.is_map:
                self.entries(field, end, depth)
            else:
                self.elements(field, tag, end, depth)
        except Rejected:
            self.out.truncate(start)
            self.level = level
            raise
        self.out.append(ord(","))

    def elements(self, field: Field, tag: i64, end: i64, depth: i64) -> None:
        packed = tag == field.packed_tag
        stop = self.packed_run(end) if packed else end
        index: i64 = 0
        self.open(ord("["))
        while index == 0 or (self.pos < stop if packed else self.repeats(field, end)):
            self.new_line()
            try:
                self.value(field, stop, depth)
            except Rejected as formless:
                raise formless.under(Key(index)) from None
            self.out.append(ord(","))
            index += 1
        self.close(ord("]"))

    def entries(self, field: Field, end: i64, depth: i64) -> None:
        key_field, value_field = field.message.fields
        keys: dict[object, None] = {}
        self.open(ord("{"))
        while True:
            stop = self.entry(key_field, end, depth)
            start, count = self.pos, len(keys)
            key = self.map_key(key_field, stop)
            keys[key] = None
            if len(keys) == count:
                raise Irregular
            self.new_line()
            if key_field.kind == kinds.STRING:
                self.pos = start
                self.quickly(key_field, stop)
            else:
                self.out.write(dumps(key))
            self.colon()
            self.expect(value_field, stop)
            try:
                self.value(value_field, stop, depth + 1)
            except Rejected as formless:
                raise formless.under(self.key_step(key_field, key)) from None
            self.out.append(ord(","))
            if not self.next_entry(field, stop, end):
                break
        self.close(ord("}"))

    def value(self, field: Field, end: i64, depth: i64) -> None:
        start, out = self.pos, self.out
        if field.is_message:
            self.submessage(field, end, depth)
        elif field.kind == kinds.BYTES:
            self.base64(self.contents(end))
        elif not self.quickly(field, end):
            self.pos = start
            out.write(dumps(self.scalar(field, end)))

    def quickly(self, field: Field, end: i64) -> bool:
        """Writes a scalar of a common sort. For any other, writes nothing and returns False."""
        out, kind = self.out, field.kind
        if kind == kinds.STRING:
            first = self.pos
            stop = self.extent(end)
            if not write_string(out, self.data, self.pos, stop):
                self.pos = first
                self.string(end)  # Raises if it is not UTF-8.
            self.pos = stop
            return True
        if field.enum is not None:
            name = field.enum.quoted.get(self.integer(field, end)) if self.enum_names else None
            if name is not None:
                out.write(name)
            return name is not None
        if field.is_integer:
            write_integer(out, self.integer(field, end), field.is_64_bit)
            return True
        if kind == kinds.BOOL:
            out.write(b"true" if self.varint(end) else b"false")
            return True
        if kind == kinds.FLOAT:
            start = self.advance(4, end)
            size, bits = abs(read_f32_le(self.data, start)), i64(read_i32_le(self.data, start))
            if 1e-4 < size < 1e6:  # Here, no exponent is written.
                _, digits, places = shortest_decimal(size, bits)
                if bits < 0:
                    out.append(ord("-"))
                write_decimal(out, int(digits), places)
                return True
        return False

    def base64(self, data: bytes) -> None:
        self.out.append(ord('"'))
        self.out.write(b64encode(data))
        self.out.append(ord('"'))

    def well_known(self, plan: Plan, end: i64, depth: i64) -> None:
        decoder = self.decoder = self.decoder or Decoder(
            json=True,
            json_names=self.json_names,
            enum_names=self.enum_names,
            defaults=False,
            unknown=self.unknown,
            shallow=False,
        )
        decoder.data, decoder.pos, decoder.normalized = self.data, self.pos, self.normalized
        value = decoder.well_known(plan, end, depth)
        if self.pretty:
            margin = b"\n" + b" " * (self.level * self.indent)
            self.out.write(json_text.dump(value, self.indent).replace(b"\n", margin))
        else:
            self.out.write(dumps(value))

    # Layout.

    def open(self, bracket: u8) -> None:
        self.out.append(bracket)
        self.level += 1

    def close(self, bracket: u8) -> None:
        out = self.out
        self.level -= 1
        if out[-1] != ord(","):
            out.append(bracket)
        elif self.pretty:
            out.truncate(len(out) - 1)
            self.new_line()
            out.append(bracket)
        else:
            out[-1] = bracket

    def key(self, quoted: bytes) -> None:
        self.new_line()
        self.out.write(quoted)
        self.colon()

    def colon(self) -> None:
        self.out.append(ord(":"))
        if self.pretty:
            self.out.append(ord(" "))

    def new_line(self) -> None:
        if self.pretty:
            self.out.append(ord("\n"))
            write_spaces(self.out, self.level * self.indent)
