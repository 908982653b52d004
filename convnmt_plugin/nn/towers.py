"""Builds the stacks of convolutions that make keys and values."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.config import ModelConfig
from convnmt_plugin.nn.convolution import Convolution, ScaledGradient, StoredLarger
from convnmt_plugin.nn.dropout import Dropout
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.fused.linear import Linear
from convnmt_plugin.nn.fused.residual import residual_layer


class Layer(nn.Module):
    """Computes u <- tanh(Conv_k(u) + u)."""

    def __init__(self, conv: Convolution) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, u: Tensor, padding: Tensor) -> Tensor:
        return torch.tanh(self.conv(u, padding) + u)


class LayerWithoutSkip(Layer):
    """Computes u <- tanh(Conv_k(u))."""

    def forward(self, u: Tensor, padding: Tensor) -> Tensor:
        return torch.tanh(self.conv(u, padding))


class PreNormLayer(Layer):
    """Computes u <- u + Drop(GELU(Conv_k(Norm(u))))."""

    def __init__(self, d: int, k: int, dropout: float) -> None:
        super().__init__(Convolution(d, k))
        self.norm = nn.LayerNorm(d)
        self.drop = Dropout(dropout)

    def forward(self, u: Tensor, padding: Tensor) -> Tensor:
        if library := kernels_for(u):
            return residual_layer(library, u, padding, self.norm, self.conv, None, self.drop)
        return u + self.drop(F.gelu(self.conv(self.norm(u), padding)))


class Tower(nn.Module):
    """Maps [B, S, d] to [B, S, d], through `enter`, each layer and `leave`."""

    def __init__(self, enter: nn.Module, layers: list[Layer], leave: nn.Module) -> None:
        super().__init__()
        self.enter, self.layers, self.leave = enter, nn.ModuleList(layers), leave

    def forward(self, e: Tensor, padding: Tensor) -> Tensor:
        u = self.enter(e)
        for layer in self.layers:
            u = layer(u, padding)
        return self.leave(u)


def tanh_tower(config: ModelConfig, depth: int, channels: int) -> Tower:
    """Make the paper's tower. One that is wider than the embeddings stands between two linear maps."""
    d, channels = config.embed_dim, channels or config.embed_dim
    conv = {"stored": StoredLarger, "gradient": ScaledGradient}[config.conv_scaling]
    skips = {"all": depth, "below_top": depth - 1, "none": 0}[config.skips]
    layers = [(Layer if i < skips else LayerWithoutSkip)(conv(channels, config.kernel_size)) for i in range(depth)]
    if channels == d:
        return Tower(nn.Identity(), layers, nn.Identity())
    return Tower(Linear(d, channels), layers, Linear(channels, d))


def pre_norm_tower(d: int, depth: int, k: int, dropout: float, inputs: int = 0) -> Tower:
    """Make a tower of pre-norm layers. Given the width of its `inputs`, it starts with a linear map."""
    enter = nn.Linear(inputs, d) if inputs else nn.Identity()
    return Tower(enter, [PreNormLayer(d, k, dropout) for _ in range(depth)], nn.LayerNorm(d))
