"""Choosing among the files that were found, and adding them to a pool in order of import."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool

from descodec.display.text import printable
from descodec.display.words import first_few, listing
from descodec.errors import SchemaError
from descodec.sources import bundled, mending
from descodec.sources.found import ProtoFile, Rank, messages, qualify

_INHERITED_REASONS = 10  # From each import, so that a long chain of failures stays linear.

# upb's words for schemas that protoc accepts and it does not, and the limit that each stands for.
_UPB_LIMITS = {
    "Too many required fields": "a message may have at most 63 required fields",
    "Message size exceeded": "the fields of a message may take at most 65,535 bytes in memory",
    "Invalid default": "a default must be a valid value of its type, and not a subnormal number",
    "later than the maximum": "this edition needs a newer release of protobuf",
}


def link(found: Sequence[ProtoFile]) -> "Linked":
    """Links files as they are, and if that leaves any out, again with their imports mended.

    Raises one SchemaError, with every reason, if a file that the user named is still left out.
    """
    linked = Linked(found)
    if linked.failures or any(map(mending.may_be_mislinked, found)):
        linked = Linked(linked.mended())
    fatal = [file for file in linked.failures if file.origin.rank == Rank.NAMED]
    if fatal:
        raise SchemaError(listing("the schema cannot be loaded", linked.reasons(fatal)))
    return linked


class Linked:
    """A pool, the files in it, and the reasons why each of the others is not."""

    def __init__(self, found: Sequence[ProtoFile]) -> None:
        self.pool = DescriptorPool()
        self.files: list[ProtoFile] = []  # Each comes after those that it imports.
        self.failures: dict[ProtoFile, list[str]] = {}
        self._other_versions: list[ProtoFile] = []  # Of the files that were chosen.
        self._clashes: dict[tuple[ProtoFile, ...], str] = {}  # Files, and a name that they share.
        self._chosen: dict[str, ProtoFile] = {}

        self._choose_versions(found)
        self._fill_imports()
        self._find_clashes()
        for file in self._in_import_order():
            self._add(file)
        self._add_well_known()

    def reasons(self, files: Iterable[ProtoFile]) -> list[str]:
        return list(dict.fromkeys(reason for file in files for reason in self.failures[file]))

    def mended(self) -> list[ProtoFile]:
        """The files for a second try: renamed copies merged, and the rest relinked by name."""
        files = self._without_copies()
        losers: dict[str, ProtoFile] = {}
        for clash in self._clashes:
            left = [files[file.name] for file in clash if file.name in files]
            losers |= {file.name: file for file in left if file not in mending.highest(left)}
        importable = {name: file for name, file in files.items() if name not in losers}
        owners = mending.owners_of([*losers.values(), *importable.values()])
        mended = []
        for name, file in files.items():
            if name in importable:
                mended.append(mending.relinked(file, importable, owners))
            elif file.origin.rank > Rank.IMPORTED:
                mended.append(file)  # It fails again, and so explains why its types are missing.
        return mended + self._other_versions

    def _without_copies(self) -> dict[str, ProtoFile]:
        disputed = {file.name for file in self._other_versions}
        rivals = {file.name: file for file in chain(*self._clashes) if file.name not in disputed}
        kept = {file.name: file for file in mending.without_renamed_copies(rivals.values())}
        files = self._chosen | kept
        return {name: files[name] for name in files if name in kept or name not in rivals}

    def _fail(self, file: ProtoFile, *reasons: str) -> None:
        self.failures[file] = list(dict.fromkeys([*self.failures.get(file, []), *reasons]))

    def _settle(self, rivals: Sequence[ProtoFile], what: str, places: list[str]) -> None:
        """Fails all of some clashing files, except one that outranks the rest."""
        listed = (" and " if len(places) <= 3 else ", ").join(first_few(places, 3))
        best = mending.highest(rivals)
        for file in rivals:
            if [file] != best:
                self._fail(file, f"{printable(what)} {listed}")

    def _choose_versions(self, found: Sequence[ProtoFile]) -> None:
        for copies in mending.grouped(found, lambda file: file.name):
            versions = mending.distinct_versions(copies)
            best = self._chosen[copies[0].name] = mending.highest(versions)[0]
            if len(versions) > 1:
                origins = [str(file.origin) for file in versions]
                self._settle(versions, f"{best.name} differs between", origins)
                self._other_versions += [file for file in versions if file is not best]

    def _fill_imports(self) -> None:
        pending = list(self._chosen.values())
        for file in pending:
            for name in file.proto.dependency:
                if name in self._chosen:
                    continue
                if filler := bundled.imported(name):
                    self._chosen[name] = filler
                    pending.append(filler)
                else:
                    self._fail(file, f"{printable(name)} is missing; {file} imports it")

    def _find_clashes(self) -> None:
        if all(file.origin.rank <= Rank.BUNDLED for file in self._chosen.values()):
            return  # What ships with descodec has none.
        owners: dict[str, list[ProtoFile]] = {}
        for file in self._chosen.values():
            for symbol in _symbols(file.proto):
                owners.setdefault(symbol, []).append(file)
        for symbol, files in owners.items():
            if len(files) > 1:
                self._clashes.setdefault(tuple(files), symbol)
        for rivals, symbol in self._clashes.items():
            self._settle(rivals, f"{symbol} is defined", [f"in {file}" for file in rivals])

    def _in_import_order(self) -> Iterator[ProtoFile]:
        """Walks depth first, without recursing: a chain of imports can be of any length."""
        is_open: dict[str, bool] = {}
        stack: list[tuple[ProtoFile | None, Iterator[str]]] = [(None, iter(self._chosen))]
        while stack:
            file, imports = stack[-1]
            name = next(imports, None)
            if name is None:
                stack.pop()
                if file:
                    is_open[file.name] = False
                    yield file
            elif file and is_open.get(name):
                self._fail(file, f"{file} is in a cycle of imports with {printable(name)}")
            elif name in self._chosen and name not in is_open:
                is_open[name] = True
                stack.append((self._chosen[name], iter(self._chosen[name].proto.dependency)))

    def _add(self, file: ProtoFile) -> None:
        for name in file.proto.dependency:
            if (needed := self._chosen.get(name)) in self.failures:
                self._fail(file, *self.failures[needed][:_INHERITED_REASONS])
        if file in self.failures:
            return
        cause = self._try_to_add(file.blob)
        if cause and "json_name" in cause.partition("(")[0]:
            cause = self._try_to_add(_allowing_json_clashes(file))
        if cause is None:
            self.files.append(file)
        elif limit := next((text for words, text in _UPB_LIMITS.items() if words in cause), None):
            what = "a limit of upb, protobuf's runtime"
            self._fail(file, f"{file} is past {what}: {limit} ({cause})")
        else:
            self._fail(file, f"{file} is not valid: {cause}")

    def _try_to_add(self, blob: bytes) -> str | None:
        """Adds a file to the pool, or returns upb's reason not to."""
        try:
            self.pool.AddSerializedFile(blob)
        except (TypeError, UnicodeDecodeError) as error:
            preamble = "Couldn't build proto file into descriptor pool: "
            return printable(str(error).removeprefix(preamble))
        return None

    def _add_well_known(self) -> None:
        """An Any may hold a well-known type that no file imports."""
        for name in bundled.WELL_KNOWN:
            if name not in self._chosen and (file := bundled.imported(name)):
                self._try_to_add(file.blob)  # The user may have it under another name.


def _allowing_json_clashes(file: ProtoFile) -> bytes:
    """protoc lets two fields have one JSON name. upb does so only where this option is set."""
    proto = FileDescriptorProto.FromString(file.blob)
    for _, message in messages(proto):
        message.options.deprecated_legacy_json_field_conflicts = True
    return proto.SerializePartialToString()


def _symbols(file: FileDescriptorProto) -> Iterable[str]:
    """The names that a file takes in its package."""
    names = [each.name for each in file.message_type]
    names += [each.name for each in file.service] + [each.name for each in file.extension]
    for enum in file.enum_type:
        names += [enum.name, *[value.name for value in enum.value]]
    package = file.package
    return dict.fromkeys([qualify(package, name) for name in names])
