"""Registers `--task convnmt_embedding`, `--arch conv_sentence_encoder`, and the criteria that train it."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Dict, List, Tuple

import numpy as np
import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.data import Dictionary, FairseqDataset, data_utils
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from convnmt_plugin.nn.config import ENCODER_PRESETS, PoolingConfig
from convnmt_plugin.nn.losses import distillation_loss, ranking_loss
from convnmt_plugin.nn.pooling import SentenceTowers, same_label_loss, with_gaps
from convnmt_plugin.registry.dictionaries import note_dictionaries
from convnmt_plugin.registry.flags import add_flags, fill_in, with_flags
from convnmt_plugin.registry.optimizer import MATRIX_GROUP
from convnmt_plugin.system.errors import ConvnmtError

Sample = Dict[str, Any]
SIDES = "first", "second"
VECTORS = "{split}.vectors.npy"
LABELS = "{split}.labels.npy"


class SentenceDataset(FairseqDataset):
    """Holds each sentence with its partner, and with its row of each array of `targets`: vectors or labels."""

    def __init__(self, sides: List[Any], targets: Dict[str, np.ndarray], pad: int) -> None:
        self.sides = sides
        self.targets = targets
        self.pad = pad
        self.sizes = np.maximum.reduce([side.sizes for side in sides])
        # A batch of one length would hold a few labelled texts many times, so these all count as equally long.
        if "labels" in targets:
            self.sizes = np.full(len(self.sizes), round(sides[0].sizes.mean()))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return self.sizes[index]

    size = num_tokens

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        return np.lexsort((np.random.permutation(len(self)), self.sizes))

    @property
    def can_reuse_epoch_itr_across_epochs(self) -> bool:
        return False  # A batch's other sentences are the wrong answers in ranking, so each epoch mixes them anew.

    def collater(self, rows: List[int]) -> Sample:
        if not rows:
            return {}
        # The binarizer ends each sentence with a token that these models never see.
        sides = [data_utils.collate_tokens([side[row][:-1] for row in rows], self.pad) for side in self.sides]
        sample = {**dict(zip(SIDES, sides)), "ntokens": sum(int(side.ne(self.pad).sum()) for side in sides)}
        return {**sample, **{name: torch.from_numpy(array[rows]) for name, array in self.targets.items()}}


@dataclass
class EmbeddingConfig(FairseqDataclass):
    """These fields are the flags of `--task convnmt_embedding`."""

    data: str = field(default=MISSING, metadata={"help": "the data folder of a run of convnmt train --task embed"})


@register_task("convnmt_embedding", dataclass=EmbeddingConfig)
class EmbeddingTask(FairseqTask):
    """Loads binarized sentences, in pairs or with a teacher's vectors."""

    def __init__(self, cfg: EmbeddingConfig) -> None:
        super().__init__(cfg)
        self.dictionary = Dictionary.load(str(Path(cfg.data) / "dict.first.txt"))

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    def load_dataset(self, split: str, **unused: Any) -> None:
        folder = Path(self.cfg.data)
        paths = (str(folder / f"{split}.first-second.{side}") for side in SIDES)
        sides = [side for side in (data_utils.load_indexed_dataset(path, self.dictionary) for path in paths) if side]
        vectors = folder / VECTORS.format(split=split)
        if len(sides) + vectors.exists() < 2:
            raise ConvnmtError(f"{folder} holds neither {split} pairs nor {split} sentences with {vectors.name}.")
        files = {"vectors": vectors, "labels": folder / LABELS.format(split=split)}
        targets = {name: np.load(path, mmap_mode="r") for name, path in files.items() if path.exists()}
        self.datasets[split] = SentenceDataset(sides, targets, self.dictionary.pad())


@register_model("conv_sentence_encoder")
class SentenceModel(BaseFairseqModel):
    """Presents the sentence encoder as a fairseq model."""

    def __init__(self, config: PoolingConfig, words: Dictionary) -> None:
        super().__init__()
        self.net = SentenceTowers(config, len(words), words.pad())
        for matrix in self.net.hidden_matrices():
            matrix.param_group = MATRIX_GROUP  # type: ignore[attr-defined]

    @staticmethod
    def add_args(parser: Any) -> None:
        add_flags(parser, ENCODER_PRESETS["conv_sentence_encoder"])
        parser.add_argument("--freeze-towers", choices=["yes", "no"], help="train only W, b and W_c (default: no)")

    @classmethod
    def build_model(cls, args: Any, task: Any) -> "SentenceModel":
        note_dictionaries(args, task.source_dictionary, task.source_dictionary)
        model = cls(with_flags(ENCODER_PRESETS["conv_sentence_encoder"], args), task.source_dictionary)
        if getattr(args, "freeze_towers", None) == "yes":
            for part in (model.net.cnn_a, model.net.cnn_c, model.net.w_a):
                part.requires_grad_(False)
        return model

    def forward(self, tokens: Tensor) -> Tensor:
        return self.net(tokens)


for _name, _preset in ENCODER_PRESETS.items():
    register_model_architecture("conv_sentence_encoder", _name)(partial(fill_in, _preset))


class SentenceCriterion(FairseqCriterion):
    """Averages a loss by sentence, and refuses a batch that lacks what the loss `needs`."""

    needs = ""

    def loss(self, model: SentenceModel, sample: Sample) -> Tensor:
        raise NotImplementedError

    def forward(self, model: SentenceModel, sample: Sample, reduce: bool = True) -> Tuple[Tensor, int, Sample]:
        if self.needs not in sample:
            raise ConvnmtError(
                "convnmt_distillation needs data with a teacher's vectors, convnmt_ranking pairs, "
                "and convnmt_labels labelled texts."
            )
        loss, size = self.loss(model, sample), len(sample["first"])
        return loss, size, {"loss": loss.detach(), "ntokens": sample["ntokens"], "nsentences": size}

    @staticmethod
    def reduce_metrics(outputs: List[Sample]) -> None:
        loss, size = (sum(output.get(name, 0) for output in outputs) for name in ("loss", "nsentences"))
        metrics.log_scalar("loss", loss / size, size, round=5)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@register_criterion("convnmt_distillation", dataclass=FairseqDataclass)
class Distillation(SentenceCriterion):
    """Draws each sentence's vector towards its teacher's."""

    needs = "vectors"

    def loss(self, model: SentenceModel, sample: Sample) -> Tensor:
        return distillation_loss(model(sample["first"]), sample["vectors"].float())


@register_criterion("convnmt_ranking", dataclass=FairseqDataclass)
class Ranking(SentenceCriterion):
    """Makes each sentence's partner its nearest neighbour in the batch."""

    needs = "second"

    def loss(self, model: SentenceModel, sample: Sample) -> Tensor:
        return ranking_loss(model(sample["first"]), model(sample["second"]))


@register_criterion("convnmt_labels", dataclass=FairseqDataclass)
class SameLabel(SentenceCriterion):
    """Makes the texts of each text's own label its nearest neighbours in the batch."""

    needs = "labels"

    def loss(self, model: SentenceModel, sample: Sample) -> Tensor:
        pad = self.padding_idx
        tokens = pad_sequence([*sample["first"], *sample["second"]], batch_first=True, padding_value=pad)
        lengths = tokens.ne(pad).sum(1)
        if model.training:
            tokens = with_gaps(tokens, pad)
        kinds = lengths.log2().ceil().clamp(min=4)  # Texts of about one length share a pass, which saves padding.
        groups = [kinds.eq(kind).nonzero()[:, 0] for kind in kinds.unique()]
        vectors = torch.cat([model(tokens[rows, : lengths[rows].max()]) for rows in groups])
        return same_label_loss(vectors, sample["labels"].repeat(2)[torch.cat(groups)]) / 2
