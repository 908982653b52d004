"""On a GPU, a Hugging Face translator searches greedily in PyTorch, which brings the CUDA libraries that it needs.

transformers' own `generate` computes every sentence of a batch until the longest has ended. Among thousands there is
nearly always one that repeats itself up to the limit, so here a sentence leaves the batch when it ends.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, DynamicCache, EncoderDecoderCache

BYTES_FOR_A_UNIT = 100  # A source token may take so much memory for each unit of each of the decoder's layers.
Sentences = list[list[int]]


class TorchSearch:
    """This search takes and gives the ids of tokens."""

    def __init__(self, name: str, device: str) -> None:
        """Load a folder or a name on the hub. T5 overflows in float16, so a GPU without bfloat16 gets float32."""
        self._device = torch.device(device)
        is_gpu = self._device.type == "cuda"
        precision = torch.bfloat16 if is_gpu and torch.cuda.is_bf16_supported(False) else torch.float32
        model: Any = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=False)
        self._model = model.to(self._device, precision).eval()
        self._config = config = model.config
        # transformers names this argument differently from one version to another.
        self._cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        layers = getattr(config, "num_decoder_layers", None) or config.decoder_layers
        memory = torch.cuda.mem_get_info(self._device)[0] if is_gpu else 1 << 30
        self._batch_tokens = memory // (BYTES_FOR_A_UNIT * config.d_model * layers)

    def translate(self, sources: Sentences, limit: Callable[[int], int]) -> Sentences:
        """Give each source's translation without its end token. `limit` gives its most tokens, from the source's."""
        found: Sentences = [[] for _ in sources]
        for rows in self._batches(sources):
            batch = [torch.tensor(sources[row]) for row in rows]
            padded = pad_sequence(batch, batch_first=True, padding_value=self._config.pad_token_id)
            for row, words in zip(rows, self._search(padded.to(self._device), limit(padded.size(1)))):
                found[row] = words
        return found

    def _batches(self, sources: Sentences) -> Iterator[list[int]]:
        rows = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        while rows:
            size = max(1, self._batch_tokens // len(sources[rows[0]]))
            yield rows[:size]
            rows = rows[size:]

    @torch.inference_mode()
    def _search(self, sources: Tensor, longest: int) -> Sentences:
        config = self._config
        mask = sources != config.pad_token_id
        memory = self._model.get_encoder()(input_ids=sources, attention_mask=mask).last_hidden_state
        found = sources.new_full((len(sources), longest + 1), config.eos_token_id)
        rows = torch.arange(len(sources), device=self._device)
        words = torch.full_like(rows, config.decoder_start_token_id)
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        for step in range(longest):
            inputs = {"encoder_outputs": (memory,), "attention_mask": mask, "decoder_input_ids": words[:, None]}
            logits = self._model(**inputs, **{self._cache_name: cache}, use_cache=True).logits[:, 0]
            logits[:, config.pad_token_id] = -torch.inf
            found[rows, step] = words = logits.argmax(1)
            going = (words != config.eos_token_id).nonzero()[:, 0]
            if not len(going):
                break
            if len(going) < len(rows):
                rows, words, memory, mask = rows[going], words[going], memory[going], mask[going]
                cache.batch_select_indices(going)
        return [each[: each.index(config.eos_token_id)] for each in found.tolist()]
