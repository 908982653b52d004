"""Registers `--task convnmt_translation`, which adds the paper's search and vocabulary selection to fairseq's."""

import logging
import shlex
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

import torch
from fairseq import utils
from fairseq.dataclass import ChoiceEnum
from fairseq.sequence_generator import SequenceGenerator, SequenceGeneratorWithAlignment
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor

from convnmt_plugin.nn.losses import sample_words
from convnmt_plugin.nn.precision import bf16_is_faster
from convnmt_plugin.registry.adapters import DecoderAdapter
from convnmt_plugin.registry.both_ways import backwards
from convnmt_plugin.registry.criterion import ChunkedCrossEntropy
from convnmt_plugin.registry.generation import Penalized, Selected
from convnmt_plugin.registry.lexicon import WIDTH, Lexicon, LexiconSource
from convnmt_plugin.registry.optimizer import FairseqMuon, tag_hidden_matrices
from convnmt_plugin.system.errors import ConvnmtError

Sample = Dict[str, Any]
MOST_PAIRS_ALIGNED_BY_WORKERS = 200_000  # They take a few minutes, and NCCL waits for ten.
log = logging.getLogger(f"fairseq.{__name__}")


@dataclass
class TaskConfig(TranslationConfig):
    """These fields are the flags that `--task convnmt_translation` adds."""

    select_vocabulary: bool = field(
        default=False, metadata={"help": "score only common words and those aligned to the source's words"}
    )
    common_words: int = field(default=500, metadata={"help": "commonest target words that are always selected"})
    aligned_words: int = field(default=WIDTH, metadata={"help": "target words selected for each source word"})
    sampled_words: int = field(
        default=0, metadata={"help": "train on a batch's own words and so many random ones, which stand for the rest"}
    )
    both_ways: float = field(
        default=0.0, metadata={"help": "first share of the budget, in which every other update translates backwards"}
    )
    cpu_bf16: ChoiceEnum(["no", "yes", "auto"]) = field(  # type: ignore[valid-type]
        default="no", metadata={"help": "on a CPU, train with products in bfloat16; auto: where that is faster"}
    )
    word_penalty: float = field(default=0.0, metadata={"help": "added to each word's log-probability in search"})
    unk_offset: int = field(default=0, metadata={"help": "--replace-unk takes the word so far after the attended one"})


@register_task("convnmt_translation", dataclass=TaskConfig)
class ConvnmtTask(TranslationTask):
    """Translates as fairseq's task does, and can score a part of the vocabulary in training and in search."""

    def __init__(self, cfg: TaskConfig, src_dict: Any, tgt_dict: Any) -> None:
        if min(cfg.common_words, cfg.sampled_words) < 0 or not 0 <= cfg.aligned_words <= WIDTH:
            raise ConvnmtError(f"--common-words and --sampled-words must be at least 0, --aligned-words 0 to {WIDTH}.")
        if not 0 <= cfg.both_ways < 1:
            raise ConvnmtError(f"--both-ways must be at least 0 and below 1, not {cfg.both_ways}.")
        if cfg.both_ways and (src_dict != tgt_dict or cfg.select_vocabulary or cfg.left_pad_target):
            raise ConvnmtError(
                "--both-ways needs a joined dictionary, and no --select-vocabulary or --left-pad-target."
            )
        super().__init__(cfg, src_dict, tgt_dict)
        self._selection: Dict[torch.device, Tuple[Tensor, Tensor]] = {}

    @cached_property
    def lexicon(self) -> Lexicon:
        """The lexicon is read from beside the data, or learned now if that keeps no other worker waiting long."""
        data = Path(utils.split_paths(self.cfg.data)[0])
        source, target = self.cfg.source_lang, self.cfg.target_lang
        pairs = LexiconSource(data, (source, target), (self.src_dict, self.tgt_dict))
        has_peers = torch.distributed.is_initialized() and torch.distributed.get_world_size() > 1
        if has_peers and pairs.count > MOST_PAIRS_ALIGNED_BY_WORKERS and not pairs.path.exists():
            raise ConvnmtError(
                f"Each worker would align {pairs.count:,} pairs while the others time out, so first run: "
                f"python -m convnmt_plugin.registry.learn_lexicon {shlex.quote(str(data))} -s {source} -t {target}"
            )
        return pairs.load_or_learn()

    @cached_property
    def trains_in_bf16(self) -> bool:
        """Workers may decide differently. They share their gradients, and the optimiser stays in float32."""
        chosen = bf16_is_faster() if str(self.cfg.cpu_bf16) == "auto" else str(self.cfg.cpu_bf16) == "yes"
        log.info("products in training are in %s", "bfloat16" if chosen else "float32")
        return chosen

    def candidates(self, source: Tensor) -> Tensor:
        """Return the words [B, N] selected for each source [B, S], with repeats and with all special tokens."""
        if source.device not in self._selection:
            common = [*range(self.tgt_dict.nspecial), *self.lexicon.common[: self.cfg.common_words].tolist()]
            aligned = torch.from_numpy(self.lexicon.aligned[:, : self.cfg.aligned_words])
            self._selection[source.device] = torch.tensor(common, device=source.device), aligned.to(source.device)
        always, aligned = self._selection[source.device]
        return torch.cat([always.expand(len(source), -1), aligned[source].flatten(1)], dim=1)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        if isinstance(model.decoder, DecoderAdapter):
            return model
        tag_hidden_matrices(model, (len(self.src_dict), len(self.tgt_dict)))
        if self.cfg.select_vocabulary or self.cfg.sampled_words:
            raise ConvnmtError("--select-vocabulary and --sampled-words work only with convnmt's architectures.")
        return model

    def build_criterion(self, cfg: Any) -> Any:
        criterion = super().build_criterion(cfg)
        if self.cfg.sampled_words and not isinstance(criterion, ChunkedCrossEntropy):
            raise ConvnmtError("--sampled-words needs --criterion convnmt_cross_entropy, which corrects for them.")
        return criterion

    def _goes_backwards(self, optimizer: Any, update_num: int) -> bool:
        if not self.cfg.both_ways:
            return False
        if not hasattr(optimizer, "budget_spent"):
            raise ConvnmtError("--both-ways is a share of the budget of --lr-scheduler convnmt_budget, and needs it.")
        return update_num % 2 == 1 and optimizer.budget_spent < self.cfg.both_ways

    def train_step(
        self, sample: Sample, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Any:
        """A batch shares one selection, which holds its references. Validation always scores every word."""
        if self._goes_backwards(optimizer, update_num):
            sample = backwards(sample, self.tgt_dict, self.cfg.left_pad_source)
        if self.cfg.select_vocabulary or self.cfg.sampled_words:
            source = sample["net_input"]["src_tokens"]
            specials = torch.arange(self.tgt_dict.nspecial, device=source.device)
            selected = self.candidates(source) if self.cfg.select_vocabulary else specials
            sure = torch.cat([sample["target"].flatten(), selected.flatten()])
            words, stands_for = sample_words(sure, len(self.tgt_dict), self.cfg.sampled_words)
            inputs = {"words": words, "stands_for": stands_for} if self.cfg.sampled_words else {"words": words}
            target = torch.searchsorted(words, sample["target"])
            sample = {**sample, "target": target, "net_input": {**sample["net_input"], **inputs}}
        if not sample["target"].is_cuda and self.trains_in_bf16:
            criterion = torch.autocast("cpu", torch.bfloat16)(criterion)
            if isinstance(optimizer, FairseqMuon):
                optimizer.optimizer.allows_bf16 = True
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def build_generator(self, models: List[Any], args: Any, *arguments: Any, **options: Any) -> Any:
        generator = super().build_generator(models, args, *arguments, **options)
        if isinstance(generator, SequenceGenerator) and (self.cfg.select_vocabulary or self.cfg.word_penalty):
            kind = Selected if self.cfg.select_vocabulary else Penalized
            generator.model = kind(models, self.cfg.word_penalty, self.tgt_dict.eos())
        return generator

    @torch.no_grad()
    def inference_step(
        self,
        generator: Any,
        models: List[Any],
        sample: Sample,
        prefix_tokens: Optional[Tensor] = None,
        constraints: Optional[Tensor] = None,
    ) -> List[List[Sample]]:
        source = sample["net_input"]["src_tokens"]
        if isinstance(getattr(generator, "model", None), Selected):
            if prefix_tokens is not None or constraints is not None or generator.lm_model is not None:
                raise ConvnmtError("--select-vocabulary does not go with --prefix-size, --constraints or --lm-path.")
            words = generator.model.select(self.candidates(source))
            generator.vocab_size = generator.search.vocab_size = len(words)
            found = super().inference_step(generator, models, sample)
            for hypothesis in (each for sentence in found for each in sentence):
                hypothesis["tokens"] = words[hypothesis["tokens"]]
        else:
            found = super().inference_step(generator, models, sample, prefix_tokens, constraints)
        if isinstance(generator, SequenceGenerator) and not isinstance(generator, SequenceGeneratorWithAlignment):
            for tokens, sentence in zip(source, found):
                self._point_at_source(tokens, sentence)
        return found

    def _point_at_source(self, tokens: Tensor, hypotheses: List[Sample]) -> None:
        """Set what `--replace-unk` reads: for each target token, the position of a real source word."""
        words = tokens.ne(self.src_dict.pad()) & tokens.ne(self.src_dict.eos())
        for hypothesis in hypotheses:
            if hypothesis["attention"].numel() and words.any():
                attention = hypothesis["attention"][words]
                hypothesis["alignment"] = (attention.argmax(0) + self.cfg.unk_offset).clamp(0, len(attention) - 1)
            else:
                hypothesis["alignment"] = torch.zeros_like(hypothesis["tokens"])
