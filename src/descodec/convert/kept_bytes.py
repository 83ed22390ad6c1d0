"""Kept bytes hold only what has no plain form.

    {"name": "eve", "@unknown": "EAE="}

Those two bytes set field 2. If the schema calls that `is_admin`, a gateway that had removed the key
`isAdmin` from this document would have removed nothing. So the bytes under "@unknown" and "@value",
and the numbered fields of the text format, are refused unless descodec could have put them there
itself: converted to JSON under this schema, all of them must be kept as bytes again.
"""

from typing import Any, Final

from mypy_extensions import i64

from descodec import wire
from descodec.convert.dicts.decoder import decode
from descodec.convert.options import JSON
from descodec.errors import DecodeError
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected

_REMEDY: Final = 'if they were kept under an older schema, set `unknown` to "adopt"'


def check(plan: Plan, data: bytes, depth: i64) -> None:
    """Refuses sound bytes, of a message `depth` below the root, that JSON could have spelled."""
    declared = [plan.field_for(each.number << 3 | each.wire_type) for each in wire.records(data)]
    fields = [field for field in declared if field is not None]
    if not (fields or plan.is_message_set):
        return
    try:
        form = decode(plan, data, JSON, depth)
    except (Rejected, DecodeError):
        return
    if plan.shape != kinds.PLAIN:
        if plan.shape >= kinds.STRUCT or not _is_kept_value(form):
            raise _has_plain_form(plan)
        return
    spelled = [plan.by_json_name[key] for key in form if key != kinds.UNKNOWN_KEY]
    spelled += _zeros(plan, data, fields)
    if spelled:
        raise Rejected(f"the kept bytes set {spelled[0].name}, which must go by name; {_REMEDY}")


def check_payload(plan: Plan, data: bytes, depth: i64) -> None:
    """Refuses the bytes of an Any of this type if JSON could have spelled them."""
    try:
        form = decode(plan, data, JSON, depth)
    except (Rejected, DecodeError):
        return
    uses_any_keys = plan.shape == kinds.PLAIN and (
        kinds.TYPE_KEY in form or kinds.VALUE_KEY in form
    )
    if not uses_any_keys:
        raise _has_plain_form(plan)


def _zeros(plan: Plan, data: bytes, fields: list[Field]) -> list[Field]:
    """The fields that are set to a zero, which has no key in JSON but still replaces a value."""
    present = {descriptor.number for descriptor, _ in runtime.parse(plan, data).ListFields()}
    return [field for field in fields if field.implicit and field.number not in present]


def _is_kept_value(form: Any) -> bool:
    return isinstance(form, dict) and list(form) == [kinds.VALUE_KEY]


def _has_plain_form(plan: Plan) -> Rejected:
    return Rejected(f"the kept bytes are a {plan.name}, which must be written out; {_REMEDY}")
