"""Datasets: the files that a folder, a glob or `name@N` stands for, in the order of their names."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from descodec.display.remarks import caveat, remark
from descodec.display.text import printable
from descodec.display.words import first_few, listing
from descodec.errors import DecodeError, UsageError
from descodec.files.formats import COUNTED, named_format, split_name
from descodec.files.locations import display_name, is_url, remote

# As in "train-00002-of-00008.gz", TF-Slim's "train_00002-of-00008", or "00002_of_00008".
_NUMBERED = r"(.*)(?<!\d)(\d{1,9})((?:-of-|_of_(?=0))(\d{1,9})(?!\d)[^/\\]*)"
_DIGEST = r"-[0-9a-f]{16}(?=\.)"  # Hugging Face ends each shard's name with one of its own.
_PART = r"part-(?:\w-)?(\d{1,9})"  # As Spark and Hadoop name their files.
_NO_DATA = r"\..*|_[^.]*"  # Hidden files, and Spark's own, such as `_SUCCESS` and `_temporary`.
# What editors, downloads and people leave beside a file.
_LEFTOVER = (
    r"(?i)(~|\.(bak|backup|orig|old|tmp|temp|swp|part|partial|crc|md5|sha\d+|_copying_|crdownload)"
    r"|_\.gstmp)\Z"
)
_SECOND_COPY = r" \(\d+\)|( -)? [Cc]opy|\.\d\Z"  # As browsers, file managers and wget name one.
# Beside such a log lie parts that were since replaced or deleted, and only it tells which.
_TABLE_LOGS = ("_delta_log", "_spark_metadata", ".hoodie")
_ICEBERG_LOG = "metadata/*.metadata.json"  # It lies beside the folder `data`.
_SUMMARIES = ("_metadata", "_common_metadata")  # The footers of a Parquet dataset, with no rows.
_LISTED = 5


def shards_in(folder: str) -> list[str]:
    """The files that are numbered as shards, or named as streams. It may be that none is."""
    _refuse_logged_table([folder], folder)
    names = sorted(name for name in os.listdir(folder) if not re.fullmatch(_NO_DATA, name))
    paths = [os.path.join(folder, name) for name in names]
    shards = [path for path in paths if _is_shard(path) and not os.path.isdir(path)]
    if any(map(is_numbered, shards)):  # Beside these, `_manifest.json` is about the dataset.
        shards = [path for path in shards if not os.path.basename(path).startswith("_")]
    shards = _complete(shards, "*", folder)
    refuse_copies(shards, folder)
    _note_gaps(shards, folder)
    if shards and (others := sorted({*paths} - {*shards})):
        _pass_over(others, folder)
    return shards


def _log_above(folders: Iterable[str]) -> str | None:
    """The log of the table that some folders belong to, perhaps as its partitions."""
    for top in set(map(os.path.abspath, folders)):
        while "=" in os.path.basename(top):  # A partition, such as `day=1`.
            top = os.path.dirname(top)
        for log in _TABLE_LOGS:
            if os.path.isdir(os.path.join(top, log)):
                return f"its {log}"
        parent, name = os.path.split(top)
        if name == "data" and glob.glob(_ICEBERG_LOG, root_dir=parent, include_hidden=True):
            return "Iceberg's metadata"
    return None


def _refuse_logged_table(folders: Iterable[str], name: str) -> None:
    if log := _log_above(folders):
        cause = f"only {log} tells which of this table's files are current"
        raise UsageError(f"{cause}; export the table, or list the files one by one", file=name)


def note_doubts(files: Sequence[str], name: str) -> None:
    """Files that are listed may be meant as they are, or may be what a shell made of a glob."""
    if log := _log_above(map(os.path.dirname, files)):
        caveat(f"only {log} tells whether these files are current", printable(name))
    for (start, end, count), numerals in _numbered_sets(files).items():
        if len(set(numerals)) < count:
            shards = printable(display_name(f"{start}*{end}"))
            caveat(f"{len(set(numerals)):,} of the {count:,} shards of {shards}", printable(name))


def require_one_set(shards: Sequence[str], folder: str) -> None:
    """Refuses to take as one dataset what is numbered as several, or what is only in part."""
    sets = _numbered_sets(shards)
    others = [path for path in shards if not is_numbered(path)]
    if len(sets) > 1 or 0 < len(others) < len(shards):
        globs = [f"'{start}*{end}'" for start, end, _ in sets] or [f"'{folder}/part-*'"]
        heading = "this folder holds several datasets; name one"
        raise UsageError(
            listing(heading, list(map(printable, globs + others)), _LISTED), file=folder
        )


def refuse_copies(shards: Sequence[str], dataset: str) -> None:
    """`gzip -k`, or a conversion into the same folder, leaves a shard there twice."""
    by_stem: dict[tuple[str, str], str] = {}
    for path in shards:
        folder, name = os.path.split(path)
        original = re.sub(_SECOND_COPY, "", name) if is_numbered(name) else name
        first = by_stem.setdefault((folder, split_name(original)[0]), path)
        if first != path:
            one, other = (printable(os.path.basename(each)) for each in (first, path))
            cause = f"{one} is there in another form too, as {other}"
            remedy = "name one set with a glob that ends in its suffix"
            raise UsageError(f"{cause}; {remedy}", file=display_name(dataset))


def note_mixed_formats(shards: Sequence[str], dataset: str) -> None:
    """A file in another format than its neighbours may be what was made from them."""
    formats = {split_name(path)[1] for path in shards} - {None}
    if len(formats) > 1:
        listed = ", ".join(sorted(map(str, formats)))
        caveat(f"its files are in several formats: {listed}", printable(display_name(dataset)))


def _note_gaps(shards: Sequence[str], name: str) -> None:
    """Such names do not say how many there are, and Spark writes no part that would be empty."""
    parts = [re.match(_PART, os.path.basename(path)) for path in shards]
    numbers = sorted({int(part[1]) for part in parts if part})
    gaps = [low + 1 for low, high in pairwise([-1, *numbers]) if high > low + 1]
    if gaps:
        listed = ", ".join(first_few(gaps, _LISTED))
        remark(f"{printable(display_name(name))}: the numbers of its parts have gaps, at {listed}")


def _pass_over(others: Sequence[str], folder: str) -> None:
    """Names what a folder holds besides its shards, which may not be more of them."""
    for other in others:
        if any(_is_shard(name) for _, _, names in os.walk(other) for name in names):
            message = f"{printable(other)} holds shards too; name those that you mean with a glob"
            raise UsageError(message, file=folder)
    _say_not_read(others, folder)


def _say_not_read(paths: Sequence[str], name: str) -> None:
    names = [printable(os.path.basename(path)) for path in paths]
    caveat(f"not read: {', '.join(first_few(names, _LISTED))}", printable(display_name(name)))


def shards_matching(pattern: str) -> list[str]:
    """The files of a glob or of `name@N`. Any other name stands for itself."""
    counted = None if os.path.lexists(pattern) else re.fullmatch(COUNTED, pattern)
    if counted and (not is_url(pattern) or "/" in counted[1].partition("://")[2]):
        return _counted_shards(pattern, *counted.groups())
    if not is_glob(pattern):
        return [pattern]
    if matches := _matches(pattern):
        if not is_url(pattern):
            _refuse_logged_table(map(os.path.dirname, matches), pattern)
        shards = _complete(_without_leftovers(matches, pattern), pattern, pattern)
        if re.match(r"(part-)?\*", os.path.basename(pattern)):
            _note_gaps(shards, pattern)
        return shards
    raise UsageError("no file matches", file=display_name(pattern))


def _without_leftovers(matches: list[str], pattern: str) -> list[str]:
    """Leaves out the copies of shards, whose records would else be read twice."""
    found = set(matches)
    originals = {path: re.sub(_LEFTOVER, "", path) for path in matches}
    copies = {path for path, each in originals.items() if each != path and each in found}
    copies = {path for path in copies if is_numbered(originals[path])}
    if "_temporary" not in pattern:  # Where Spark writes parts before it moves them into place.
        copies |= {path for path in matches if "_temporary" in re.split(r"[/\\]", path)}
    copies |= {path for path in matches if os.path.basename(path) in _SUMMARIES and len(found) > 1}
    if copies:
        _say_not_read(sorted(copies), pattern)
    return [path for path in matches if path not in copies]


def _counted_shards(pattern: str, stem: str, count: str, suffix: str) -> list[str]:
    shard = rf"{re.escape(os.path.basename(stem))}-\d+-of-0*{int(count)}"
    shard += re.escape(suffix) if suffix else r"(\..*)?"
    found = _matches(f"{stem if is_url(stem) else glob.escape(stem)}-*-of-*")
    shards = [path for path in found if re.fullmatch(shard, os.path.basename(path))]
    shards, name = _without_leftovers(shards, pattern), display_name(pattern)
    if not shards:
        first = f"{os.path.basename(stem)}-00000-of-{int(count):05}{suffix}"
        raise UsageError(f"no file is named like {printable(first)}", file=name)
    if len(_numbered_sets(shards)) > 1:
        raise UsageError("several sets of shards match; add their suffix", file=name)
    return _complete(shards, "*", pattern)


def is_glob(pattern: str) -> bool:
    if is_url(pattern):
        return "*" in pattern.partition("?")[0]  # There, "?" starts a query.
    return glob.has_magic(pattern) and not os.path.lexists(pattern)


def _matches(pattern: str) -> list[str]:
    if not is_url(pattern):
        return glob.glob(pattern, recursive=True)
    with remote(pattern) as (system, path):
        matches = system.glob(path)
    # A match lacks the part of the URL that says where the file system is, and who may use it.
    before, found, after = pattern.partition(path)
    return [
        before + match + after if found else system.unstrip_protocol(match) for match in matches
    ]


def is_numbered(path: str) -> bool:
    """Tells whether a file is named as one of several shards."""
    name = os.path.basename(path)
    has_a_number = re.fullmatch(_NUMBERED, name) or re.match(_PART, name)
    return bool(has_a_number) and not re.search(_LEFTOVER, name)


def _is_shard(path: str) -> bool:
    format = named_format(path)
    return is_numbered(path) or bool(format and format.holds_many)


def _place(path: str) -> tuple[str, str]:
    """Sorts by name, with shard 2 before shard 10 whether or not their numbers are padded."""
    parts = re.fullmatch(_NUMBERED, path)
    return f"{parts[1]}{int(parts[2]):09}{parts[3]}" if parts else path, path


def _numbered_sets(paths: Iterable[str]) -> dict[tuple[str, str, int], list[str]]:
    """The numbers that are there, for each start and end of a name and the count in that."""
    sets: dict[tuple[str, str, int], list[str]] = {}
    for path in paths:
        if parts := re.fullmatch(_NUMBERED, path):
            end = re.sub(_DIGEST, "-*", parts[3])
            sets.setdefault((parts[1], end, int(parts[4])), []).append(parts[2])
    return sets


def _complete(shards: list[str], pattern: str, name: str) -> list[str]:
    """Puts shards in order. Refuses a set that lacks one which `pattern` would have matched."""
    shards, wanted = sorted({*shards}, key=_place), os.path.basename(pattern)
    for (start, end, count), numerals in _numbered_sets(shards).items():
        numbers, width = set(map(int, numerals)), min(map(len, numerals))
        if "*" in end and len(numbers) < len(numerals):
            raise UsageError(
                "a shard is there under two digests; name one set", file=display_name(name)
            )
        first = 1 if count in numbers and 0 not in numbers else 0  # Some writers count from 1.
        for number in range(first, first + min(count, len(numbers) + 100_000)):
            path = f"{start}{number:0{width}}{end}"
            if number not in numbers and fnmatch.fnmatchcase(os.path.basename(path), wanted):
                missing = printable(display_name(path))
                there = f"{len(numbers):,} of its {count:,} shards"
                message = f"the shard {missing} is missing; the set has {there}"
                raise DecodeError(message, file=display_name(name))
    return shards
