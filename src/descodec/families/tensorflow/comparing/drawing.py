"""The graphs and functions of two models, for drawing, with their nodes paired as in a diff."""

from descodec.families.family import Opened, message_of
from descodec.families.graph import GraphPair, Node
from descodec.families.tensorflow import graphs
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.checkpoints.checkpoint import variables_of
from descodec.families.tensorflow.comparing.alignment import align
from descodec.families.tensorflow.comparing.bodies import Body, functions_of
from descodec.families.tensorflow.comparing.comparison import weights_of
from descodec.families.tensorflow.comparing.objects import NO_WEIGHTS
from descodec.families.tensorflow.recognition import SAVED_MODEL
from descodec.path import Key, Name, keyed


def graph_pairs(a: Opened, b: Opened, exact: bool) -> list[GraphPair]:
    """With `exact`, a diff goes by position: it names A's nodes and functions by their indices."""
    messages = [schema()[a.codec.name].decode(message_of(side)) for side in (a, b)]
    if not exact:
        weights = NO_WEIGHTS
        if a.found.kind == b.found.kind == SAVED_MODEL:
            weights = weights_of(variables_of(a.found.path), variables_of(b.found.path))
        align(messages[0], messages[1], weights)
    olds, news = ({path: graph for path, graph, _ in graphs.graphs_in(m)} for m in messages)
    empty = schema()["tensorflow.GraphDef"].build()
    pairs = []
    for path in olds | news:
        old, new = olds.get(path, empty), news.get(path, empty)
        sides = [_nodes(Body(graph.node), exact) for graph in (old, new)]
        pairs.append(GraphPair(str(path) or "Graph", path / Name("node"), *sides))
        ours, theirs = functions_of(old), functions_of(new)
        for index, title in enumerate(ours | theirs):
            sides = [_nodes(side[title], exact) if title in side else [] for side in (ours, theirs)]
            place = graphs.FUNCTIONS / Key(index) if exact else graphs.function_path(title)
            pairs.append(GraphPair(title, path / place / Name("node_def"), *sides))
    return pairs


def _nodes(body: Body, exact: bool) -> list[Node]:
    found = {arg.name: Node(arg.name, arg.name, "argument", (), None) for arg in body.arguments}
    for index, node in enumerate(body.nodes):
        name, inputs = node.name, tuple(map(graphs.source_of, node.input))
        found[name] = Node(name, name, node.op, inputs, Key(index) if exact else keyed(name=name))
    return list(found.values())
