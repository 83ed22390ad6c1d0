"""From the user's sources to descriptors, in rounds: each may need those before it."""

import os
from collections.abc import Iterable, Sequence

from descodec.display.words import listing
from descodec.errors import SchemaError, UsageError
from descodec.sources.bundled import BUNDLES, bundled_files, importable
from descodec.sources.found import (
    Finding,
    JavaClass,
    ProtoFile,
    ProtoText,
    Rank,
    Unreadable,
    files_among,
)

SchemaSource = str | os.PathLike[str] | bytes

_INSTALLED = "py:"


def collect_files(
    sources: Sequence[SchemaSource], include: Sequence[str]
) -> tuple[list[ProtoFile], list[Unreadable]]:
    """Returns the files in the sources, and what cannot be read but need not stop the load.

    Each reader is imported only when it has work: the bundled schema alone needs none.
    """
    findings = [each for index, source in enumerate(sources) for each in _search(source, index)]
    if any(file.origin.label.endswith(".py") for file in files_among(findings)):
        from descodec.sources.installed import imported_files

        findings += imported_files(files_among(findings), any(map(_is_installed, sources)))
    if texts := [each for each in findings if isinstance(each, ProtoText)]:
        from descodec.sources.protoc import compile_all

        findings += compile_all(texts, include, _known(findings))
    real = {file.name for file in files_among(findings)}
    if classes := [c for c in findings if isinstance(c, JavaClass) and c.file_name not in real]:
        from descodec.sources.java_class import rebuild

        findings += rebuild(classes, _known(findings))

    files = files_among(findings)
    unreadable = [each for each in findings if isinstance(each, Unreadable)]
    fatal = [each for each in unreadable if each.origin.rank == Rank.NAMED or not files]
    if len({each.message for each in fatal}) == 1:
        raise fatal[0].error()
    if fatal:
        raise SchemaError(listing("the schema cannot be loaded", fatal, 10))
    return files, unreadable


def _search(source: SchemaSource, index: int) -> Iterable[Finding]:
    bundle = source if isinstance(source, str) and source in BUNDLES else None
    if bundle and (bundle == "tensorflow" or not os.path.exists(bundle)):
        return bundled_files(bundle).values()
    from descodec.sources.search import read_folder, search

    if bundle and os.path.isdir(bundle) and next(read_folder(bundle), None) is None:
        return bundled_files(bundle).values()  # A folder keeps its name only if it has descriptors.
    if isinstance(source, bytes):
        return search(source, f"<source {index + 1}>")
    path = os.fsdecode(source)
    if "\n" in path or "\0" in path:
        raise UsageError("a str source is a path; pass a file's contents as bytes")
    if _is_installed(source):
        from descodec.sources.installed import search_installed

        return search_installed(path.removeprefix(_INSTALLED))
    return search(path, path)


def _is_installed(source: SchemaSource) -> bool:
    return isinstance(source, str) and source.startswith(_INSTALLED) and not os.path.exists(source)


def _known(findings: Sequence[Finding]) -> dict[str, ProtoFile]:
    by_rank = sorted(files_among(findings), key=lambda file: file.origin.rank)
    return importable() | {file.name: file for file in by_rank}
