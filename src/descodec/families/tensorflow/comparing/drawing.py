"""The graphs and functions of two models, for drawing, with their nodes paired as in a diff."""

from typing import Any

from descodec.families.family import Opened, message_of
from descodec.families.graph import GraphPair, Node
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.checkpoints.checkpoint import variables_of
from descodec.families.tensorflow.comparing.alignment import align
from descodec.families.tensorflow.comparing.comparison import weights_of
from descodec.families.tensorflow.comparing.objects import NO_WEIGHTS
from descodec.families.tensorflow.graphs import (
    FUNCTIONS,
    function_path,
    graphs_in,
    node_step,
    source_of,
)
from descodec.families.tensorflow.recognition import SAVED_MODEL
from descodec.path import Key, Name, Step


def graph_pairs(a: Opened, b: Opened, exact: bool) -> list[GraphPair]:
    """With `exact`, a diff goes by position: it names A's nodes and functions by their indices."""
    name = a.codec.name
    messages = [schema()[name].decode(message_of(side)) for side in (a, b)]
    if not exact:
        weights = NO_WEIGHTS
        if a.found.kind == b.found.kind == SAVED_MODEL:
            weights = weights_of(variables_of(a.found.path), variables_of(b.found.path))
        align(messages[0], messages[1], weights)
    olds, news = ({path: graph for path, graph, _ in graphs_in(name, each)} for each in messages)
    empty = schema()["tensorflow.GraphDef"].build()
    pairs = []
    for path in olds | news:
        old, new = olds.get(path, empty), news.get(path, empty)
        sides = [_nodes(graph.node, (), exact) for graph in (old, new)]
        pairs.append(GraphPair(str(path) or "Graph", path / Name("node"), *sides))
        ours, theirs = ({f.signature.name: f for f in g.library.function} for g in (old, new))
        for index, title in enumerate(ours | theirs):
            sides = [
                _nodes(side[title].node_def, side[title].signature.input_arg, exact)
                if title in side
                else []
                for side in (ours, theirs)
            ]
            place = FUNCTIONS / Key(index) if exact else function_path(title)
            pairs.append(GraphPair(title, path / place / Name("node_def"), *sides))
    return pairs


def _nodes(nodes: Any, arguments: Any, exact: bool) -> list[Node]:
    found = {each.name: Node(each.name, each.name, "argument", (), None) for each in arguments}
    for index, node in enumerate(nodes):
        name = node.name
        step: Step = Key(index) if exact else node_step(name)
        found[name] = Node(name, name, node.op, tuple(map(source_of, node.input)), step)
    return list(found.values())
