"""The crossings to and from google.protobuf, whose verdict on wire bytes is final."""

from typing import Any

from google.protobuf import message as protobuf
from google.protobuf.message import Message

from descodec.errors import PARSE_FAILURES, DecodeError, Problem, UsageError, ValidationError
from descodec.path import Path
from descodec.reflect import inspector
from descodec.reflect.plan import Plan
from descodec.wire.limits import check_size


def parse(plan: Plan, data: bytes) -> Any:
    """Parses bytes, or raises a DecodeError that gives the offset, the path and the cause."""
    check_size(len(data))
    try:
        return plan.message_class.FromString(data)
    except PARSE_FAILURES as error:
        damage = inspector.inspect(plan, data, inspector.DAMAGE)
        first = damage[0] if damage else Problem(Path(), str(error))
        raise DecodeError(first.message, path=first.path, offset=first.offset) from None


def serialize(message: Message) -> bytes:
    """Serializes in an order that is the same in every process, with required fields or not."""
    try:
        return message.SerializePartialToString(deterministic=True)
    except protobuf.EncodeError as error:
        raise DecodeError(f"the message is too large or too deep to serialize: {error}") from None


def normalize(plan: Plan, data: bytes) -> bytes:
    """Rewrites a message with each known field once, in order, and unknown fields last."""
    return serialize(parse(plan, data))


def as_message(value: object) -> Message | None:
    """The google.protobuf message that a value is, or that it wraps if it is proto-plus."""
    if isinstance(value, Message):
        return value
    wrapped = getattr(value, "_pb", None)
    return wrapped if isinstance(wrapped, Message) else None


def as_message_class(value: object) -> type[Message] | None:
    """The google.protobuf class of a message or of a message class, proto-plus or not."""
    cls: Any = value if isinstance(value, type) else type(value)
    if hasattr(type(cls), "pb") and hasattr(cls, "meta"):  # A proto-plus class, but not their base.
        cls = cls.pb()
    is_concrete = isinstance(cls, type) and issubclass(cls, Message) and cls is not Message
    return cls if is_concrete else None


def wire_bytes(plan: Plan, value: object) -> bytes:
    """The bytes of what a user passed as a message: bytes, or a Message from any pool."""
    if isinstance(value, bytes):
        check_size(len(value))
        return value
    message = as_message(value)
    if message is not None:
        if message.DESCRIPTOR.full_name != plan.name:
            raise UsageError(f"expected a {plan.name}, got a {message.DESCRIPTOR.full_name}")
        return serialize(message)
    try:
        view = memoryview(value)  # type: ignore[arg-type]
    except TypeError:
        raise UsageError(f"expected bytes or a {plan.name}, got {type(value).__name__}") from None
    with view:
        check_size(view.nbytes)
        return view.tobytes()


def missing_fields(plan: Plan, message: Message) -> list[Problem]:
    if message.IsInitialized():
        return []
    return _without_offsets(inspector.inspect(plan, serialize(message), inspector.MISSING))


def misfits(plan: Plan, message: Message, closed: bool) -> list[Problem]:
    """What contradicts the schema in a message, although protobuf let it pass."""
    return _without_offsets(inspector.inspect(plan, serialize(message), inspector.MISFITS, closed))


def _without_offsets(problems: list[Problem]) -> list[Problem]:
    return [Problem(problem.path, problem.message) for problem in problems]


def require_fields(plan: Plan, message: Message) -> None:
    problems = missing_fields(plan, message)
    if problems:
        raise ValidationError(problems)


def problems_in(plan: Plan, data: bytes, closed: bool) -> list[Problem]:
    """Everything that is wrong with some wire bytes: if `closed`, what is unknown too."""
    problems = inspector.inspect(plan, data, inspector.MISFITS, closed)
    try:
        message = parse(plan, data)
    except DecodeError:
        if problems:
            return problems
        raise
    return problems + missing_fields(plan, message)
