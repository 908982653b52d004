"""Registers `--criterion convnmt_rehearsal`, by which a fine-tuned model stays like its parent on general text."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any, Dict, Optional, Tuple

import torch
from fairseq import checkpoint_utils
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterionConfig
from omegaconf import II
from torch import Tensor, nn

from convnmt_plugin.nn.builder import source_tables
from convnmt_plugin.nn.contract import OutputLayer
from convnmt_plugin.nn.losses import smoothed_cross_entropy
from convnmt_plugin.registry.criterion import ChunkedCrossEntropy
from convnmt_plugin.system.errors import ConvnmtError

Sample = Dict[str, Any]


@dataclass
class RehearsalConfig(LabelSmoothedCrossEntropyCriterionConfig):
    """These fields are the flags that `--criterion convnmt_rehearsal` adds."""

    first_rehearsed: int = field(
        default=0, metadata={"help": "the training pairs from this row on are rehearsed; 0 for none"}
    )
    rehearsal_weight: float = field(default=8.0, metadata={"help": "factor on the loss of the rehearsed pairs"})
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")


@register_criterion("convnmt_rehearsal", dataclass=RehearsalConfig)
class RehearsingCrossEntropy(ChunkedCrossEntropy):
    """New pairs have the usual loss. Along a rehearsed pair, the loss is the divergence from the parent's predictions.

    That is 0 until the model has changed (Li and Hoiem 2016), so it can weigh much without adding noise. A word's
    embeddings learn only once a new pair has held it: Adam would turn the others' faint gradients into full steps.
    """

    def __init__(
        self,
        task: Any,
        sentence_avg: bool,
        label_smoothing: float,
        first_rehearsed: int,
        rehearsal_weight: float,
        finetune_from_model: Optional[str],
        ignore_prefix_size: int = 0,
        report_accuracy: bool = False,
    ) -> None:
        super().__init__(task, sentence_avg, label_smoothing, ignore_prefix_size, report_accuracy)
        if not finetune_from_model:
            raise ConvnmtError("--criterion convnmt_rehearsal needs the parent as --finetune-from-model.")
        self.first_rehearsed = first_rehearsed
        self.rehearsal_weight = rehearsal_weight
        self._checkpoint = finetune_from_model
        self._learning_rows: Dict[Tensor, Tensor] = {}  # for each weight with a row for each word, a mask
        self._parent: Tuple[Any, ...] = ()  # In a tuple, its weights do not count as the criterion's, to be trained.

    def forward(self, model: Any, sample: Sample, reduce: bool = True) -> Tuple[Tensor, int, Dict[str, Any]]:
        target = sample["target"]
        is_rehearsed = sample["id"].to(target.device) >= (self.first_rehearsed or math.inf)
        if model.training:
            self._release_words(model, sample["net_input"], ~is_rehearsed)
        if not (model.training and is_rehearsed.any()):
            return super().forward(model, sample, reduce)
        features, extra = model(**sample["net_input"], features_only=True)
        real = target.ne(self.padding_idx)
        new = real & ~is_rehearsed[:, None]
        old = real & is_rehearsed[:, None]
        ours = _log_probabilities(features[old], extra["output_layer"])
        theirs = self._parents_predictions(model, sample["net_input"], is_rehearsed, real[is_rehearsed])
        loss = self.rehearsal_weight * (theirs.exp() * (theirs - ours)).sum()
        nll = -ours.detach().gather(1, target[old][:, None]).sum()
        if new.any():
            new_loss, new_nll = smoothed_cross_entropy(features[new], extra["output_layer"], target[new], self.eps)
            loss = loss + new_loss
            nll = nll + new_nll
        return self._result(sample, loss, nll)

    def _release_words(self, model: Any, inputs: Sample, rows: Tensor) -> None:
        """Let the words in some `rows` of a batch learn from now on."""
        output = model.decoder.net.output_layer()
        sides = {
            "src_tokens": [table.weight for table in source_tables(model.encoder.net)],
            "prev_output_tokens": [model.decoder.net.T.weight, output.weight, output.bias],
        }
        for side, weights in sides.items():
            for weight in weights:
                if weight not in self._learning_rows:
                    mask = weight.new_zeros(len(weight), *[1] * (weight.dim() - 1))
                    self._learning_rows[weight] = mask
                    weight.register_hook(mask.mul)
                self._learning_rows[weight][inputs[side][rows]] = 1

    @torch.no_grad()
    def _parents_predictions(self, model: Any, inputs: Sample, rows: Tensor, real: Tensor) -> Tensor:
        """Give the parent's log-probabilities at the `real` target tokens of some `rows` of a batch."""
        encoder, decoder = self._parent = self._parent or _parent_of(model, self._checkpoint)
        selection = {name: inputs[name] for name in ("words", "stands_for") if name in inputs}
        memory = encoder(inputs["src_tokens"][rows])
        features, extra = decoder(inputs["prev_output_tokens"][rows], memory, features_only=True, **selection)
        return _log_probabilities(features[real], extra["output_layer"])


def _parent_of(model: Any, checkpoint: str) -> Tuple[Any, ...]:
    """Make a copy of the model's encoder and decoder that has the weights of the `checkpoint`."""
    weights = checkpoint_utils.load_checkpoint_to_cpu(checkpoint)["model"]
    model.upgrade_state_dict(weights)
    parent = copy.deepcopy(nn.ModuleDict({"encoder": model.encoder, "decoder": model.decoder}))
    parent.load_state_dict({name: weights[name] for name in parent.state_dict()})
    return tuple(parent.eval().requires_grad_(False).values())


def _log_probabilities(features: Tensor, output: OutputLayer) -> Tensor:
    """Give each word's log-probability. A sampled word has that of all the words that it stands for."""
    logits = output.logits(features).float()
    if output.stands_for is not None:
        logits = logits + output.stands_for.log()
    return logits.log_softmax(1)
