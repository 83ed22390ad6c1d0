"""Two models' graphs for drawing, with their nodes paired as a diff pairs them."""

from descodec.families.graph import GraphPair, Node
from descodec.families.onnx.comparing.comparison import aligned
from descodec.families.onnx.model import Body, Model, op_name
from descodec.path import Name


def graph_pairs(a: Model, b: Model) -> list[GraphPair]:
    pairs = aligned(a, b).pairs
    graphs = [_pair(old, old, new, partners) for old, new, partners in pairs]
    paired = {body for pair in pairs for body in pair[:2]}
    graphs += [_pair(body, body, None, {}) for body in a.functions if body not in paired]
    graphs += [_pair(body, None, body, {}) for body in b.functions if body not in paired]
    return graphs


def _pair(named: Body, old: Body | None, new: Body | None, partners: dict[int, int]) -> GraphPair:
    ours = _nodes(old, [f"node {i}" for i in range(len(old.nodes))]) if old else []
    theirs = []
    if new:
        ids = [
            f"node {partners[j]}" if j in partners else f"new {j}" for j in range(len(new.nodes))
        ]
        steps = {node.id: node.step for node in ours}
        theirs = [node._replace(step=steps.get(node.id, node.step)) for node in _nodes(new, ids)]
    return GraphPair(_title(named), named.path / Name("node"), ours, theirs)


def _title(body: Body) -> str:
    if body.parent and body.slot:
        owner = _label(body.parent, body.slot.node) if body.slot.node >= 0 else _title(body.parent)
        return f"{body.slot.attribute} of {owner}"
    return f"Function {body.proto.name}" if body.is_function else str(body.path).capitalize()


def _label(body: Body, index: int) -> str:
    node = body.nodes[index]
    return str(node.name or next(filter(None, node.output), ""))


def _nodes(body: Body, ids: list[str]) -> list[Node]:
    """Tensors are left out, whether they are initializers or Constants."""
    stored = set(body.initializers)
    constants = {held.slot.node for held in body.tensors if held.slot and held.value}
    shown = [(at, node) for at, node in enumerate(body.nodes) if at not in constants]
    sources = {name: f"input {name}" for name in body.inputs if name not in stored}
    nodes = [Node(id, name, "Input", (), None) for name, id in sources.items()]
    sources |= {name: ids[at] for at, node in shown for name in node.output if name}
    used = {at: list(node.input) for at, node in shown}
    for subgraph in body.subgraphs:
        if subgraph.slot and subgraph.slot.node in used:
            inner = (node for each in subgraph.with_subgraphs() for node in each.nodes)
            used[subgraph.slot.node] += [name for node in inner for name in node.input]
    for at, node in shown:
        feeds = tuple(dict.fromkeys(sources[name] for name in used[at] if name in sources))
        nodes.append(Node(ids[at], _label(body, at), op_name(node), feeds, body.node_step(at)))
    for name in dict.fromkeys(body.outputs):
        feeds = (sources[name],) if name in sources else ()
        nodes.append(Node(f"output {name}", name, "Output", feeds, None))
    return nodes
