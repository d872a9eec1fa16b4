"""The network, and how it is saved for the program to run."""

from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

WIDTH = 48
STATE = 64
DROPOUT = 0.2
# The score of a place after the end of a text.
NOTHING = -1e4


class Network(nn.Module):
    """Sums the vectors of each word's features, reads the words both ways, and scores each."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(feature_count, WIDTH, mode="sum", padding_idx=0)
        nn.init.normal_(self.table.weight[1:], std=0.05)
        self.norm = nn.LayerNorm(WIDTH)
        self.onwards = nn.LSTM(WIDTH, STATE, batch_first=True)
        self.backwards = nn.LSTM(WIDTH, STATE, batch_first=True)
        self.from_words = nn.Linear(2 * STATE, STATE)
        self.from_heading = nn.Linear(WIDTH, STATE, bias=False)
        self.score = nn.Linear(STATE, 1)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, words: Tensor, headings: Tensor, lengths: Tensor) -> Tensor:
        """Takes feature ids by text and word, and by text. Returns log-odds by text and word."""
        places = torch.arange(words.shape[1])[None]
        is_word = places < lengths[:, None]
        mirror = torch.where(is_word, lengths[:, None] - 1 - places, places)[..., None]

        def reverse(vectors: Tensor) -> Tensor:
            return vectors.gather(1, mirror.expand_as(vectors))

        vectors = self.embed(words.flatten(0, 1)).unflatten(0, words.shape[:2])
        onwards = self.onwards(vectors)[0]
        backwards = reverse(self.backwards(reverse(vectors))[0])
        hidden = self.from_words(self.dropout(torch.cat([onwards, backwards], -1)))
        hidden = hidden + self.from_heading(self.embed(headings))[:, None]
        return self.score(hidden.relu())[..., 0].masked_fill(~is_word, NOTHING)

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.norm(self.table(ids)))


def lstm_weights(network: Network, name: str) -> Tensor:
    """Stacks one kind of weights for both directions, with the gates in ONNX's order."""
    directions = []
    for lstm in (network.onwards, network.backwards):
        input_gate, forget_gate, cell, output_gate = getattr(lstm, name).chunk(4)
        directions.append(torch.cat([input_gate, output_gate, forget_gate, cell]))
    return torch.stack(directions)


def save(network: Network, path: Path) -> None:
    """Writes the graph by hand, so that it has only the operators that the program includes."""
    table = network.table.weight
    biases = [lstm_weights(network, name) for name in ("bias_ih_l0", "bias_hh_l0")]
    constants = {
        # The normalisation that follows undoes the scale.
        "table": (table * 127 / table.abs().max()).round().to(torch.int8),
        "feature_axis": torch.tensor([2]),
        "norm_scale": network.norm.weight,
        "norm_bias": network.norm.bias,
        "input_weights": lstm_weights(network, "weight_ih_l0"),
        "state_weights": lstm_weights(network, "weight_hh_l0"),
        "lstm_bias": torch.cat(biases, 1),
        "joined_shape": torch.tensor([-1, 1, 2 * STATE]),
        "word_weights": network.from_words.weight.T,
        "heading_weights": network.from_heading.weight.T,
        "hidden_bias": network.from_words.bias,
        "score_weights": network.score.weight.T,
        "score_bias": network.score.bias,
    }
    nodes: list[onnx.NodeProto] = []

    def apply(operator: str, *inputs: str, name: str = "", **attributes: int | str) -> str:
        name = name or f"step_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def embed(ids: str) -> str:
        rows = apply("Cast", apply("Gather", "table", ids), to=TensorProto.FLOAT)
        sums = apply("ReduceSum", rows, "feature_axis", keepdims=0)
        return apply("LayerNormalization", sums, "norm_scale", "norm_bias")

    lstm = ["input_weights", "state_weights", "lstm_bias"]
    states = apply("LSTM", embed("words"), *lstm, direction="bidirectional", hidden_size=STATE)
    from_words = apply("MatMul", apply("Reshape", states, "joined_shape"), "word_weights")
    from_heading = apply("MatMul", embed("heading"), "heading_weights")
    hidden = apply("Relu", apply("Add", from_words, apply("Add", from_heading, "hidden_bias")))
    apply("Add", apply("MatMul", hidden, "score_weights"), "score_bias", name="scores")

    graph = helper.make_graph(
        nodes,
        "detector",
        [
            helper.make_tensor_value_info("words", TensorProto.INT32, ["count", 1, "per_word"]),
            helper.make_tensor_value_info("heading", TensorProto.INT32, [1, 1, "per_heading"]),
        ],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["count", 1, 1])],
        [numpy_helper.from_array(it.detach().numpy(), name) for name, it in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
