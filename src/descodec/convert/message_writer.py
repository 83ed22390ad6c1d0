"""What dicts and text share above the scalars: framing, and the rules on which fields appear."""

from mypy_extensions import i64

from descodec import wire
from descodec.convert import kept_bytes, statements
from descodec.convert.options import ADOPT, DROP, ERROR
from descodec.convert.scalar_writer import ScalarWriter
from descodec.display.words import suggestion
from descodec.errors import DecodeError
from descodec.reflect import kinds, runtime
from descodec.reflect.inspector import missing
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected, add_problems, mention, step_for


class MessageWriter(ScalarWriter):
    """With `partial`, required fields may be missing. For `marks_statements`, see `statements`."""

    def __init__(self, json: bool, raw: bool, unknown: i64, partial: bool) -> None:
        super().__init__(json, raw, unknown)
        self.partial = partial
        self.marks_statements = False

    def state(self, plan: Plan, field: Field) -> None:
        """Marks a field that its author wrote, and that the wire may leave out."""
        if self.marks_statements and plan.shape == kinds.PLAIN and not plan.is_entry:
            self.varint(statements.TAG)
            self.varint(field.number)

    def begin(self, field: Field) -> tuple[i64, i64]:
        """Starts a submessage, and returns what `end` needs."""
        if field.kind == kinds.ITEM:
            self.varint(kinds.ITEM_START)
            self.varint(kinds.ITEM_TYPE_ID)
            self.varint(field.number)
            self.varint(kinds.ITEM_MESSAGE)
        else:
            self.varint(field.tag)
        if field.kind == kinds.GROUP:
            return 0, 0
        return self.open()

    def end(self, field: Field, mark: tuple[i64, i64]) -> None:
        if field.kind == kinds.GROUP:
            self.varint(field.tag + 1)
            return
        self.close(mark)
        if field.kind == kinds.ITEM:
            self.varint(kinds.ITEM_END)

    def close_unless_empty(self, start: i64, mark: tuple[i64, i64]) -> None:
        """Ends the field that began at `start`, or takes it back if nothing was written in it."""
        if len(self.out) == mark[0]:
            self.out.truncate(start)
        else:
            self.close(mark)

    def keeps_bytes(self, plan: Plan) -> bool:
        """Applies the `unknown` option to wire bytes that stand in the input as they are."""
        if self.unknown == ERROR:
            raise Rejected("the value holds wire bytes that the schema does not account for")
        if self.unknown == DROP:
            self.drop(f"the wire bytes that were kept in a {plan.name}")
        return self.unknown != DROP

    def verbatim(self, plan: Plan, value: object, seen: int, depth: i64) -> int:
        """Writes wire bytes that were kept as they are, and returns the known fields among them.

        They must not overwrite the fields in `seen`, or be merged into them.
        """
        if not self.keeps_bytes(plan):
            return 0
        data = self.binary(value)
        try:
            message = runtime.parse(plan, data)
        except DecodeError as error:
            raise Rejected(f"the kept bytes are damaged: {error}") from None
        if self.unknown != ADOPT:
            kept_bytes.check(plan, data, depth)
        self.out.write(data)
        held = 0
        for descriptor, _ in message.ListFields():
            field = plan.numbered(descriptor.number)
            if field is not None and not field.repeated:
                if seen & field.excludes:
                    other = plan.members(seen & field.excludes)[0]
                    raise Rejected(f"these bytes set {field.name}, but {other.name} is set already")
                held |= field.bit
        if plan.required:  # A closed enum's unknown value is there too, but is not listed.
            for record in wire.records(data):
                field = plan.field_for(record.number << 3 | record.wire_type)
                held |= field.bit & plan.required if field else 0
        return held

    def unknown_name(self, plan: Plan, name: str) -> None:
        """Applies the `unknown` option to a name that is not a field's."""
        if self.unknown != DROP:
            names = [field.json_name if self.json else field.name for field in plan.fields]
            problem = f"{plan.name} has no field {mention(name)}{suggestion(name, names)}"
            raise Rejected(problem).under(step_for(name))
        self.drop(f"the field {mention(name)} of {plan.name}")

    def conclude(self, plan: Plan, seen: int, found: Rejected | None) -> None:
        """Raises the problems of a message that set the fields in `seen`, if it has any."""
        if plan.required and not self.partial:
            absent = missing(plan, seen)
            found = add_problems(found, absent) if absent else found
        if found is not None:
            raise found


def clash(plan: Plan, field: Field, seen: int) -> Rejected:
    """The problem with setting `field` after the fields in `seen`."""
    other = plan.members(seen & field.excludes)[0]
    oneof = field.descriptor.containing_oneof
    if other is field or oneof is None:
        return Rejected("this field is set twice").under(field.step)
    problem = f"{other.name} is set too, and oneof {oneof.name} holds only one"
    return Rejected(problem).under(field.step)
