"""Which changes to a node's inputs only follow from a node that came or went.

    A:  x ───────────▶ Softmax          B:  x ─▶ Tanh ─▶ t ─▶ Softmax

The Tanh is listed as added, and its line says that it takes `x`. That the Softmax now takes `t` is
then no news, provided that it could not have been otherwise. So this holds only of a *splice*: a
chain of single-output nodes that has one value going in and one coming out, and that stands between
the first and all of its users. Any other rewiring is an edit.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

from descodec.families.onnx.model import Body


def splices(body: Body, paired: Container[int], tensors: Container[str]) -> set[tuple[str, str]]:
    """What goes into and what comes out of each splice, among the nodes that are not `paired`."""
    lone = [node for index, node in enumerate(body.nodes) if index not in paired]
    users: defaultdict[str, list[Any]] = defaultdict(list)
    for each in body.with_subgraphs():
        for node in each.nodes:
            for name in dict.fromkeys(node.input):
                users[name].append(node)
    links = {id(node) for node in lone if len(node.output) == 1}
    return {pair for node in lone for pair in _chain_from(node, users, links, tensors)}


def _chain_from(
    first: Any, users: dict[str, list[Any]], links: set[int], tensors: Container[str]
) -> Iterator[tuple[str, str]]:
    def sources(node: Any) -> set[str]:
        return {name for name in node.input if name and name not in tensors}

    if id(first) not in links or len(sources(first)) != 1:
        return
    (start,) = sources(first)
    value, seen = start, set()
    while len(users[value]) == 1 and id(node := users[value][0]) in links:
        if sources(node) != {value} or id(node) in seen:
            return
        seen.add(id(node))
        value = node.output[0]
    if value != start and not any(id(node) in links for node in users[value]):
        yield start, value
