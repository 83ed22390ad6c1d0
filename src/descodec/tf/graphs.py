"""Walks over graphs, and facts about their nodes."""

from collections.abc import Iterator
from typing import Any

from descodec.path import Key, Name, Path


def node_lists(graph: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yields the nodes of a GraphDef at `path`, and those of each of its functions."""
    yield path / Name("node"), graph.node
    for number, function in enumerate(graph.library.function):
        steps = (Name("library"), Name("function"), Key(number), Name("node_def"))
        yield Path(path.steps + steps), function.node_def


def all_nodes(graph: Any) -> Iterator[Any]:
    for _, nodes in node_lists(graph, Path()):
        yield from nodes
