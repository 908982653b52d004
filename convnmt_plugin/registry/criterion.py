"""Registers `--criterion convnmt_cross_entropy`."""

from typing import Any, Dict, Tuple

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from torch import Tensor

from convnmt_plugin.nn.losses import smoothed_cross_entropy
from convnmt_plugin.registry.adapters import DecoderAdapter


@register_criterion("convnmt_cross_entropy", dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class ChunkedCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """Computes `label_smoothed_cross_entropy` with the same flags and results, in less of a CPU's time."""

    def forward(self, model: Any, sample: Dict[str, Any], reduce: bool = True) -> Tuple[Tensor, int, Dict[str, Any]]:
        target = sample["target"]
        needs_logits = self.report_accuracy or self.ignore_prefix_size or not reduce
        is_sampled = "stands_for" in sample["net_input"]
        if not is_sampled and (target.is_cuda or needs_logits or not isinstance(model.decoder, DecoderAdapter)):
            return super().forward(model, sample, reduce)
        features, extra = model(**sample["net_input"], features_only=True)
        features, words = features.transpose(0, 1).flatten(0, 1), target.T.flatten()  # as a decoder lays them out
        real = words.ne(self.padding_idx).nonzero()[:, 0]
        loss, nll = smoothed_cross_entropy(features.index_select(0, real), extra["output_layer"], words[real], self.eps)
        return self._result(sample, loss, nll)

    def _result(self, sample: Dict[str, Any], loss: Tensor, nll: Tensor) -> Tuple[Tensor, int, Dict[str, Any]]:
        """Give the loss, the size that it is averaged over, and what fairseq logs."""
        sentences = len(sample["target"])
        size = sentences if self.sentence_avg else sample["ntokens"]
        counts = {"ntokens": sample["ntokens"], "nsentences": sentences, "sample_size": size}
        return loss, size, {"loss": loss.detach(), "nll_loss": nll, **counts}
