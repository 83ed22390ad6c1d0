"""Writing JSON as a YAML document that means the same."""

import json
import re
from typing import Any

# A string that no reader, of YAML 1.1 either, takes for anything else.
_PLAIN = re.compile(r"(?ai)(?!(y|n|yes|no|on|off|true|false|null)\Z)[a-z_][\w./-]*+( [\w./-]++)*+")
_LONGEST_KEY = 1000  # YAML wants a "?" before one of over 1,024 characters.


def json_to_yaml(payload: bytes) -> bytes:
    """Writes block style, many times faster than a library's emitter."""
    value = json.loads(payload)
    if not _is_block(value):
        return f"--- {_inline(value)}\n".encode()
    return f"---\n{_block(value, '')}\n".encode()


def _is_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _block(value: dict[str, Any] | list[Any], indent: str) -> str:
    """The first line has no `indent`, for it may follow a dash."""
    deeper = f"{indent}  "
    lines = []
    if isinstance(value, list):
        for each in value:
            lines.append(f"- {_block(each, deeper) if _is_block(each) else _inline(each)}")
    else:
        for name, each in value.items():
            key = _string(name)
            if len(key) > _LONGEST_KEY:
                key = f"? {key}\n{indent}"
            if _is_block(each):
                margin = indent if isinstance(each, list) else deeper
                lines.append(f"{key}:\n{margin}{_block(each, margin)}")
            else:
                lines.append(f"{key}: {_inline(each)}")
    return f"\n{indent}".join(lines)


def _inline(value: Any) -> str:
    if isinstance(value, str):
        return _string(value)
    text = json.dumps(value)
    if isinstance(value, float) and "." not in text:
        return text.replace("e", ".0e")  # To YAML 1.1, 1e-07 is a string.
    return text


def _string(text: str) -> str:
    """Quotes it as JSON does, and escapes what a terminal could act on."""
    if _PLAIN.fullmatch(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in quoted)
