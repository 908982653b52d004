"""Registers `--optimizer convnmt_muon`."""

from dataclasses import dataclass, field
from typing import Any, Collection, Dict, Iterable, List

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor, nn

from convnmt_plugin.nn.muon import ADAM_BETA2, Muon
from convnmt_plugin.system.errors import ConvnmtError

MATRIX_GROUP = "hidden_matrix"
"""fairseq gives an optimiser no names, and `param_group` is the one attribute that its fp16 copies keep."""


def tag_hidden_matrices(model: nn.Module, vocabularies: Collection[int]) -> None:
    """Mark for Muon each matrix of a model that is not ours, but for those with a row for each word."""
    tables = {id(module.weight) for module in model.modules() if isinstance(module, nn.Embedding)}
    for parameter in model.parameters():
        is_matrix = sum(size > 1 for size in parameter.shape) > 1
        if is_matrix and id(parameter) not in tables and len(parameter) not in vocabularies:
            parameter.param_group = MATRIX_GROUP  # type: ignore[attr-defined]


@dataclass
class MuonConfig(FairseqDataclass):
    """These fields are the flags of `--optimizer convnmt_muon`."""

    muon_momentum: float = field(default=0.95, metadata={"help": "momentum of the hidden matrices"})
    weight_decay: float = field(default=0.1, metadata={"help": "decoupled weight decay of the hidden matrices"})
    matrix_lr_factor: float = field(default=1.0, metadata={"help": "the hidden matrices' rate, as a share of --lr"})
    embedding_decay: float = field(default=0.0, metadata={"help": "decoupled weight decay of the tables of words"})
    adam_beta2: float = field(default=ADAM_BETA2, metadata={"help": "decay of Adam's mean of squared gradients"})
    lr: List[float] = II("optimization.lr")


@register_optimizer("convnmt_muon", dataclass=MuonConfig)
class FairseqMuon(FairseqOptimizer):
    """Gives the marked hidden matrices to Muon, and all other parameters to Adam."""

    def __init__(self, cfg: MuonConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        if not 0 <= cfg.adam_beta2 < 1:
            raise ConvnmtError(f"--adam-beta2 must be at least 0 and below 1, not {cfg.adam_beta2}.")
        matrices: List[Tensor] = []
        others: List[Tensor] = []
        for parameter in params:
            (matrices if getattr(parameter, "param_group", None) == MATRIX_GROUP else others).append(parameter)
        if not matrices:
            raise ConvnmtError(
                "convnmt_muon found no hidden matrices. It needs one of convnmt's architectures "
                "or --task convnmt_translation, and --fp16-no-flatten-grads beside --fp16 or --bf16."
            )
        more = {"matrix_factor": cfg.matrix_lr_factor, "table_decay": cfg.embedding_decay, "beta2": cfg.adam_beta2}
        self._optimizer = Muon(matrices, others, **self.optimizer_config, **more)

    @property
    def optimizer_config(self) -> Dict[str, Any]:
        return {"lr": self.cfg.lr[0], "momentum": self.cfg.muon_momentum, "weight_decay": self.cfg.weight_decay}
