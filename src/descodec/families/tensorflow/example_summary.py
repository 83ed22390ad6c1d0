"""What a person wants to know first about a file of Examples. Memory does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from descodec.display.summary import Block, Row, Shown, Summary, group, table
from descodec.display.text import spell_value
from descodec.display.words import counted
from descodec.families.family import Contents, Opened
from descodec.families.summaries import Sample
from descodec.families.tensorflow.bundled import parse
from descodec.reflect.features import has_features


class StreamContents(Contents):
    """Any stream but one of events."""

    def summary(self, everything: bool) -> Summary | None:
        return _summary(self.source, everything) if has_features(self.source.codec.plan) else None


def _summary(source: Opened, whole: bool) -> Summary:
    lengths: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    kinds: defaultdict[tuple[str, str], set[str]] = defaultdict(set)

    def add(record: bytes) -> None:
        for name, kind, unit, items in _features(record):
            lengths[name, unit][len(items)] += 1
            kinds[name, unit].add(kind)

    sample = Sample(source, whole, add)
    rows: list[Row] = [
        {
            "name": name,
            "kind": " or ".join(sorted(kinds[name, unit] - {""})),
            "lengths": _range(min(seen), max(seen), unit),
            "records": _presence(seen.total(), sample.count),
        }
        for (name, unit), seen in sorted(lengths.items())
    ]
    yield sample.heading(source.codec.name)
    yield table("features", f"Features: {len(rows):,}", rows, 17)
    yield group("first", [[_record(number, record)] for number, record in enumerate(sample.first)])
    sample.finish()


def _features(record: bytes) -> Iterator[tuple[str, str, str, Any]]:
    """Yields each feature's name, its kind, what it is a list of, and that list."""
    example = parse("SequenceExample", record)  # An Example is just its context.
    for name, feature in example.context.feature.items():
        kind, values = _listed(feature)
        yield name, kind, "value", values
    for name, steps in example.feature_lists.feature_list.items():
        yield name, _listed(steps.feature[0])[0] if steps.feature else "", "step", steps.feature


def _listed(feature: Any) -> tuple[str, Any]:
    kind = feature.WhichOneof("kind")
    return (kind.removesuffix("_list"), getattr(feature, kind).value) if kind else ("", [])


def _range(low: int, high: int, unit: str) -> Shown:
    return Shown([low, high], ("" if low == high else f"{low:,} to ") + counted(high, unit))


def _presence(count: int, total: int) -> Shown:
    return Shown(count, "" if count == total else f"in {counted(count, 'record')}")


def _record(number: int, record: bytes) -> Block:
    features = sorted(_features(record), key=lambda feature: feature[:3])
    rows = [{"name": name, "values": _first(items, unit)} for name, _, unit, items in features]
    return table("features", f"Record [{number}]", rows, 6)


def _first(items: Any, unit: str) -> str:
    if unit == "step":
        texts = [_first(_listed(step)[1], "value") for step in items[:2]]
    else:
        texts = [spell_value(value, 24, digits=6) for value in items[:4]]
    return f"[{', '.join(texts)}{', ...' if len(items) > len(texts) else ''}]"
