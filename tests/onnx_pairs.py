"""Pairs of ONNX models, written by onnx: some compute the same, and some do not."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, parser

RANDOM = np.random.default_rng(0)
WEIGHTS = {name: RANDOM.normal(size=(4, 4)).astype("f4") for name in ("w", "v")}
WEIGHTS["w"][1:3] = 0
WEIGHTS["bias"] = RANDOM.normal(size=4).astype("f4")

HEADER = '<ir_version: 10, opset_import: ["": 21, "local": 1]>'
MAIN = "main (float[4, 4] x, bool flag) => (float[4, 4] y)"

PLAIN = """{
    a = MatMul(x, w)
    b = MatMul(x, v)
    two = Constant<value = float {2}>()
    c = Mul(a, two)
    d = Sub(c, b)
    e = Add(d, bias)
    y = Softmax(e)
}"""
BRANCHES = """{
    a = MatMul(x, w)
    b = MatMul(x, v)
    y = If(flag) <
        then_branch = first () => (float[4, 4] out) <float[1] k = {3}> {
            t = Mul(a, k)
            out = Tanh(t)
        },
        else_branch = second () => (float[4, 4] out) {
            t = Add(b, bias)
            out = Sigmoid(t)
        }>
}"""
LOOP = """{
    n = Constant<value = int64 {3}>()
    y, spare = Loop(n, "", x, v) <
        body = step (int64 i, bool go, float[4, 4] p, float[4, 4] q)
            => (bool on, float[4, 4] r, float[4, 4] s) {
            on = Identity(go)
            m = MatMul(p, q)
            r = Tanh(m)
            s = Add(q, w)
        }>
}"""
FUNCTION = """{
    a = local.Block<slope = 0.3>(x, w)
    y = local.Block<slope = 0.1>(a, v)
}
<domain: "local", opset_import: ["": 21]>
Block <slope> (p, q) => (r) {
    m = MatMul(p, q)
    half = Constant<value = float {0.5}>()
    h = Mul(m, half)
    r = LeakyRelu<alpha: float = @slope>(h)
}"""
SPLIT = """{
    a = MatMul(x, w)
    top, bottom = Split<num_outputs = 2>(a)
    y = Concat<axis = 0>(top, bottom)
}"""
QUANTIZED = """{
    scale = Constant<value = float {0.25}>()
    u = DequantizeLinear(q, scale)
    y = MatMul(x, u)
}"""


def model(body, *edits, **tensors):
    """Each edit is a part of the text, and what takes its place."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in body, old
        body = body.replace(old, new)
    built = parser.parse_model(f"{HEADER}\n{MAIN} {body}")
    used = {name for node in every_node(built.graph) for name in node.input}
    for name, values in (WEIGHTS | tensors).items():
        if name in used:
            is_proto = isinstance(values, TensorProto)
            tensor = values if is_proto else numpy_helper.from_array(values, name)
            built.graph.initializer.append(tensor)
    return built


def every_node(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from every_node(attribute.g)


def named(built, start):
    for number, node in enumerate(every_node(built.graph), start):
        node.name = f"{node.op_type}_{number}"
    return built


def reordered(built):
    first, second, *rest = built.graph.node
    graph = built.graph
    nodes, weights = [second, first, *rest], graph.initializer[::-1]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, weights))
    return built


def sparse(built, shift=0):
    dense = built.graph.initializer.pop(0)
    flat = numpy_helper.to_array(dense).reshape(-1)
    (places,) = flat.nonzero()
    values = numpy_helper.from_array(flat[places], dense.name)
    places[3] += shift
    indices = numpy_helper.from_array(places)
    built.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, dense.dims))
    return built


def counted(built, start):
    """With the names that PyTorch's exporter gives to transposed weights."""
    names = {name: f"onnx::MatMul_{number}" for number, name in enumerate(["w", "v"], start)}
    for tensor in built.graph.initializer:
        tensor.name = names.get(tensor.name, tensor.name)
    for node in built.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    return built


def int4(last, raw):
    listed = helper.make_tensor("q", TensorProto.INT4, [4, 4], [*range(-8, 7), last])
    return numpy_helper.from_array(numpy_helper.to_array(listed), "q") if raw else listed


def nudged(name):
    values = WEIGHTS[name].copy()
    values[-1, -1] += 0.5
    return {name: values}


SAME = {
    "nodes and weights in another order": lambda: (model(PLAIN), reordered(model(PLAIN))),
    "counters in the names of nodes": lambda: (named(model(PLAIN), 0), named(model(PLAIN), 2)),
    "counters in the names of weights": lambda: (
        counted(model(PLAIN), 10),
        counted(model(PLAIN), 11),
    ),
    "a Constant became an initializer": lambda: (
        model(PLAIN),
        model(PLAIN, "two = Constant<value = float {2}>()", "", two=np.float32(2)),
    ),
    "a Constant in its short form": lambda: (
        model(PLAIN),
        model(PLAIN, "value = float {2}", "value_float = 2.0"),
    ),
    "a default spelled out": lambda: (model(PLAIN), model(PLAIN, "Softmax", "Softmax<axis = -1>")),
    "a sparse weight": lambda: (model(PLAIN), sparse(model(PLAIN))),
    "int4 listed and raw": lambda: (
        model(QUANTIZED, q=int4(7, raw=False)),
        model(QUANTIZED, q=int4(7, raw=True)),
    ),
    "names inside branches": lambda: (
        model(BRANCHES),
        model(BRANCHES, " t =", " u =", "(t)", "(u)", "out", "result", "first", "graph_7"),
    ),
    "a loop's variables trade names": lambda: (
        model(LOOP),
        model(LOOP, "p, float[4, 4] q", "q, float[4, 4] p", "(p, q)", "(q, p)", "(q, w)", "(p, w)"),
    ),
    "names inside a function": lambda: (
        model(FUNCTION),
        model(FUNCTION, "(p, q)", "(q, p)", "half", "c0", "h =", "t1 =", "(h)", "(t1)"),
    ),
}

DIFFERENT = {
    "operands swapped": lambda: (model(PLAIN), model(PLAIN, "Sub(c, b)", "Sub(b, c)")),
    "another op": lambda: (model(PLAIN), model(PLAIN, "Sub(", "Add(")),
    "a Constant's value": lambda: (model(PLAIN), model(PLAIN, "float {2}", "float {3}")),
    "not the default": lambda: (model(PLAIN), model(PLAIN, "Softmax", "Softmax<axis = 0>")),
    "a weight behind a new counter": lambda: (
        counted(model(PLAIN), 10),
        counted(model(PLAIN, **nudged("v")), 11),
    ),
    "a sparse index": lambda: (sparse(model(PLAIN)), sparse(model(PLAIN), shift=1)),
    "the last int4": lambda: (
        model(QUANTIZED, q=int4(7, raw=False)),
        model(QUANTIZED, q=int4(6, raw=True)),
    ),
    "branches swapped": lambda: (
        model(BRANCHES),
        model(BRANCHES, "then_", "was_", "else_", "then_", "was_", "else_"),
    ),
    "a branch takes another outer value": lambda: (
        model(BRANCHES),
        model(BRANCHES, "Mul(a, k)", "Mul(b, k)", "Add(b, bias)", "Add(a, bias)"),
    ),
    "a weight inside a branch": lambda: (model(BRANCHES), model(BRANCHES, "{3}", "{4}")),
    "a loop's variables trade places": lambda: (
        model(LOOP),
        model(LOOP, "p, float[4, 4] q", "q, float[4, 4] p"),
    ),
    "a function's arguments trade places": lambda: (
        model(FUNCTION),
        model(FUNCTION, "<slope> (p, q)", "<slope> (q, p)"),
    ),
    "a Constant inside a function": lambda: (model(FUNCTION), model(FUNCTION, "{0.5}", "{0.75}")),
    "the outputs of a Split crossed": lambda: (
        model(SPLIT),
        model(SPLIT, "top, bottom =", "bottom, top ="),
    ),
}
