"""Turns a BERT-family safetensors checkpoint into an int8 ONNX graph, so that no model needs torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import SafetensorError
from safetensors.numpy import load_file

from reflect.errors import Unavailable

_FUSED = "com.microsoft"
# Seven bits: on processors without VNNI, eight-bit weights overflow onnxruntime's 16-bit sums.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]], epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name].astype(np.float32))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def lookup(self, table: str, rows: str, first_row: int = 0) -> str:
        half = self.constant(self.weights[f"embeddings.{table}_embeddings.weight"][first_row:].astype(np.float16))
        return self.op("Cast", self.op("Gather", half, rows), to=TensorProto.FLOAT)

    def dense(self, x: str, layer: str) -> str:
        matrix = self.weights[f"{layer}.weight"].astype(np.float32).T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _WEIGHT_RANGE
        quantised = self.constant(np.round(matrix / scale).astype(np.int8))
        bias = self.weight(f"{layer}.bias")
        return self.op("DynamicQuantizeMatMul", x, quantised, self.constant(scale), "", bias, domain=_FUSED)

    def add_and_norm(self, x: str, residual: str, layer: str) -> str:
        scale, bias = self.weight(f"{layer}.LayerNorm.weight"), self.weight(f"{layer}.LayerNorm.bias")
        return self.op("SkipLayerNormalization", x, residual, scale, bias, epsilon=self.epsilon, domain=_FUSED)


def build_graph(checkpoint: Path, config: Mapping[str, Any]) -> bytes:
    """A graph from one unpadded sequence to its token vectors or, for a cross-encoder, to its score."""
    family = config.get("model_type")
    if family not in ("bert", "roberta", "xlm-roberta") or config.get("hidden_act", "gelu") != "gelu":
        raise Unavailable(f"{checkpoint.parent} is a {family} model; only BERT and RoBERTa checkpoints can run")
    try:
        weights = {name.removeprefix("bert.").removeprefix("roberta."): w for name, w in load_file(checkpoint).items()}
        graph = _Graph(weights, config.get("layer_norm_eps", 1e-12))
        output = _head(graph, _encoder(graph, config))
    except (KeyError, SafetensorError, TypeError) as error:
        raise Unavailable(f"{checkpoint} is not a whole float16 or float32 checkpoint: {error}") from error
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("ids", "types", "places")]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


def _encoder(graph: _Graph, config: Mapping[str, Any]) -> str:
    first_place = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    tokens = graph.op("Add", graph.lookup("word", "ids"), graph.lookup("token_type", "types"))
    x = graph.add_and_norm(tokens, graph.lookup("position", "places", first_place), "embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [graph.dense(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = graph.op("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain=_FUSED)
        x = graph.add_and_norm(graph.dense(attended, f"{layer}.attention.output.dense"), x, f"{layer}.attention.output")
        wide = graph.op("Gelu", graph.dense(x, f"{layer}.intermediate.dense"), domain=_FUSED)
        x = graph.add_and_norm(graph.dense(wide, f"{layer}.output.dense"), x, f"{layer}.output")
    return x


def _head(graph: _Graph, x: str) -> str:
    for hidden, last in (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")):
        if f"{last}.weight" in graph.weights:
            first_token = graph.op("Gather", x, graph.constant(np.array([0])), axis=1)
            return graph.dense(graph.op("Tanh", graph.dense(first_token, hidden)), last)
    return x
