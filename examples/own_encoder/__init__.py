"""This is an encoder of your own, with a flag of its own. Running the file checks it against the contract.

convnmt train --data DATA --out RUN -- --user-dir examples/own_encoder --encoder-type gated --gate-window 5
fairseq-train DATA --user-dir examples/own_encoder --arch conv_encoder_gru --encoder-type gated
"""

import torch
from torch import Tensor, nn

import convnmt_plugin.registry  # noqa: F401  fairseq takes one --user-dir, so this one brings convnmt along.
from convnmt_plugin.nn.config import Vocabularies, option
from convnmt_plugin.nn.contract import Memory
from convnmt_plugin.nn.convolution import windows
from convnmt_plugin.nn.encoder_check import check_encoder
from convnmt_plugin.nn.encoders import EmbeddingEncoder, register_encoder


@register_encoder("gated", gate_window=option(3, "tokens under the gate", choices=(1, 3, 5, 7)))
class Gated(EmbeddingEncoder):
    """The keys are a gated linear unit over each token's window, and the values are the embeddings."""

    def __init__(self, config, words: Vocabularies) -> None:
        super().__init__(config, words)
        self.k = config.gate_window
        self.linear = nn.Linear(self.k * config.embed_dim, 2 * config.embed_dim)

    def encode(self, e: Tensor, padding: Tensor) -> Memory:
        keys = torch.nn.functional.glu(self.linear(windows(e, padding, self.k)))
        return Memory(keys, e, padding)


if __name__ == "__main__":
    check_encoder("gated", gate_window=5)
    print("gated keeps the contract.")
