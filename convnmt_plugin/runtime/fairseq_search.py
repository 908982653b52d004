"""fairseq's search serves for encoders that users wrote, for GPUs, and for machines without the engine."""

import math
import threading
from collections.abc import Mapping
from itertools import groupby

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.sequence_generator import SequenceGenerator

from convnmt_plugin.nn.encoder_options import config_of
from convnmt_plugin.registry.generation import Penalized, Selected
from convnmt_plugin.registry.models import ConvEncoderModel
from convnmt_plugin.runtime.search import (
    LENGTH_A,
    LENGTH_B,
    LONGEST_SOURCE,
    Forced,
    Hypothesis,
    Sentences,
    behind,
    selection_of,
)
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.store.weights import restored
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.codec import END, SPECIALS, UNKNOWN

BEAM_TOKENS = {"cpu": 10_000, "cuda": 100_000}
"""A batch holds at most so many source tokens, times the beam."""


def dictionary_of(vocabulary: list[str]) -> Dictionary:
    """Make fairseq's dictionary of a stored vocabulary."""
    dictionary = Dictionary()
    for word in vocabulary[len(SPECIALS) :]:
        dictionary.add_symbol(word, overwrite=True)
    return dictionary


def torch_model(saved: SavedModel) -> ConvEncoderModel:
    """Build the PyTorch model of a stored one, ready to translate."""
    config = config_of(saved.architecture, saved.settings)
    model = ConvEncoderModel(config, dictionary_of(saved.source_vocabulary), dictionary_of(saved.target_vocabulary))
    parameters = dict(model.named_parameters())
    weights = restored(saved.weights)
    for name in sorted({*parameters, *weights}):
        if parameters[name].shape != weights[name].shape:
            raise ValueError(f"{name} has the wrong shape")
        parameters[name].data = torch.from_numpy(weights[name])
    if saved.encoder_buffers:
        model.encoder.load_state_dict(saved.encoder_buffers, strict=False)
    return model.eval()


class FairseqSearch:
    """This search runs fairseq's generator, for one thread at a time."""

    def __init__(self, saved: SavedModel, device: str = "cpu", threads: int | None = None) -> None:
        if device != "cpu" and not torch.cuda.is_available():
            raise ConvnmtError(f"PyTorch finds no GPU for the device {device}. Use the device cpu.")
        if threads:
            torch.set_num_threads(threads)
        self._device = torch.device(device)
        self._model = torch_model(saved).to(self._device)
        self._lock = threading.Lock()
        self.longest = max(2, min(LONGEST_SOURCE, self._model.encoder.max_positions()))
        self.dictionary: Mapping[str, str] | None = saved.dictionary if saved.search.replace_unk else None
        self._settings = saved.search
        self._selection = selection_of(saved) if saved.search.select_vocabulary else None

    def translate(self, sources: Sentences, beam: int) -> list[Hypothesis]:
        """Search for each source's best translation."""
        return [found[0] for found in self._search(sources, beam)]

    def alternatives(self, source: list[int], beam: int, count: int) -> list[Hypothesis]:
        """Give at most `count` translations, best first. The first is what `translate` gives."""
        (found,) = self._search([source], beam)
        return behind(found[0], self._search([source], count + 1)[0] if count > beam else found)[:count]

    def candidates(self, source: list[int], count: int) -> list[Hypothesis]:
        """Give at most `count` translations, best first, from one search with so wide a beam."""
        return self._search([source], count)[0]

    def _search(self, sources: Sentences, beam: int) -> list[list[Hypothesis]]:
        """A batch holds sources of one length, since fairseq limits a translation by the batch's width."""
        results: list[list[Hypothesis]] = [[] for _ in sources]
        order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
        for length, group in groupby(order, key=lambda i: len(sources[i])):
            rows, size = list(group), max(1, BEAM_TOKENS[self._device.type] // (length * beam))
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                with self._lock:
                    found = self._generate([sources[i] for i in batch], beam)
                for i, hypotheses in zip(batch, found):
                    results[i] = hypotheses
        return results

    @torch.no_grad()
    def _generate(self, sources: Sentences, beam: int) -> list[list[Hypothesis]]:
        dictionary, penalty = self._model.decoder.dictionary, self._settings.word_penalty
        unk_penalty = 0 if self._settings.replace_unk else math.inf
        search = SequenceGenerator([self._model], dictionary, beam, LENGTH_A, LENGTH_B, unk_penalty=unk_penalty)
        search.token_indices_to_suppress = torch.tensor([dictionary.bos()])
        words = torch.arange(len(dictionary), device=self._device)
        if self._selection:
            always = np.hstack([np.arange(len(SPECIALS)), self._selection.common])
            selected = np.stack([np.hstack([always, self._selection.aligned[source].ravel()]) for source in sources])
            search.model = Selected([self._model], penalty, END)
            words = search.model.select(torch.tensor(selected, device=self._device))
            search.vocab_size = search.search.vocab_size = len(words)
        elif penalty:
            search.model = Penalized([self._model], penalty, END)
        tokens = torch.tensor(sources, device=self._device)
        inputs = {"src_tokens": tokens, "src_lengths": torch.full_like(tokens[:, 0], tokens.size(1))}
        found = search.generate([self._model], {"net_input": inputs})
        return [[self._hypothesis(each, words) for each in hypotheses] for hypotheses in found]

    def _hypothesis(self, found: dict[str, torch.Tensor], words: torch.Tensor) -> Hypothesis:
        """Turn the generator's places among `words` into ids, with each <unk> pointing at a source word."""
        ids = words[found["tokens"]]
        if self._settings.replace_unk:
            attention = found["attention"][: max(1, len(found["attention"]) - 1)]  # without the end token
            pointers = (attention.argmax(0) + self._settings.unk_offset).clamp(0, len(attention) - 1)
            ids = torch.where(ids == UNKNOWN, len(self._model.decoder.dictionary) + pointers, ids)
        return ids[:-1].tolist(), float(found["score"])

    @torch.no_grad()
    def force(self, sources: Sentences, targets: Sentences, attention: bool) -> list[Forced]:
        """Run the decoder along each target."""
        results = []
        for source, target in zip(sources, targets):
            rows = source, [END, *target[:-1]], target
            tokens, previous, wanted = (torch.tensor([ids], device=self._device) for ids in rows)
            logits, extra = self._model(tokens, None, previous)
            scores = -torch.nn.functional.cross_entropy(logits[0], wanted[0], reduction="none")
            results.append(
                Forced(scores.cpu().numpy(), extra["attn"][0][0, :, : None if attention else 0].cpu().numpy())
            )
        return results
