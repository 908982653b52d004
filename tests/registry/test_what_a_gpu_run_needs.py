"""What a run on GPUs depends on, as far as a CPU can show it."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
from fairseq import optim
from fairseq.dataclass.configs import FairseqConfig, GenerationConfig
from helpers import TINY_BASE, command, state_of, tiny_model, torchrun
from omegaconf import OmegaConf
from torch.overrides import TorchFunctionMode

import convnmt_plugin
from convnmt_plugin import ConvnmtError
from convnmt_plugin.registry import task as task_module
from convnmt_plugin.registry.criterion import ChunkedCrossEntropy
from convnmt_plugin.registry.lexicon import Lexicon
from convnmt_plugin.registry.task import ConvnmtTask, TaskConfig

PAPER, FAST = "conv_encoder_gru_iwslt_de_en", "conv_encoder_gru_fast"
MODELS = {
    "paper": (PAPER, {"decoder_cell": "lstm"}),
    "bilstm": (PAPER, {"encoder_type": "bilstm"}),
    "fast": (FAST, {}),
}
INPUTS = {"src_tokens": torch.tensor([[5, 9, 4, 2], [1, 1, 7, 2]]), "src_lengths": torch.tensor([4, 2])}
BATCH = {
    "net_input": {**INPUTS, "prev_output_tokens": torch.tensor([[2, 12, 8], [2, 15, 1]])},
    "target": torch.tensor([[12, 8, 2], [15, 2, 1]]),
    "ntokens": 5,
}


def model_and_task(name, **options):
    architecture, changes = MODELS[name]
    model = tiny_model(architecture, dropout=0.0, **changes)
    words = model.decoder.dictionary
    task = ConvnmtTask(TaskConfig(select_vocabulary=True, common_words=2, aligned_words=1, **options), words, words)
    task.lexicon = Lexicon(np.array([10, 11]), np.arange(20, dtype=np.int32)[:, None])
    return model, task


@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("name", "optimizer"), [("paper", "sgd"), ("bilstm", "sgd"), ("fast", "convnmt_muon")])
def test_half_precision_learns_through_fairseqs_optimiser_wrapper(name, optimizer, half, monkeypatch):
    """The loss starts scaled so far that float16 overflows, as it does early in a real run."""
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # oneDNN's LSTM has no float16 backward pass.
    model, task = model_and_task(name)
    model.to(half).train()
    cfg = OmegaConf.structured(FairseqConfig)
    cfg.common.merge_with({"bf16": half == torch.bfloat16, "fp16_no_flatten_grads": True, "fp16_init_scale": 2**17})
    cfg.optimization.lr = [0.03]
    cfg.optimizer = {"_name": optimizer, "lr": [0.03], "weight_decay": 0.0}
    cfg = Namespace(**{key: cfg[key] for key in ("common", "optimization", "distributed_training", "optimizer")})
    cfg.optimizer = (
        cfg.optimizer if name == "fast" else Namespace(optimizer="sgd", lr=[0.03], momentum=0, weight_decay=0)
    )
    wrapper = optim.FP16Optimizer.build_optimizer(cfg, list(model.parameters()))
    losses, overflows = [], 0
    for update in range(30):
        wrapper.zero_grad()
        loss, _, _ = task.train_step(BATCH, model, ChunkedCrossEntropy(task, False, 0.0), wrapper, update)
        try:
            wrapper.clip_grad_norm(25)
        except OverflowError:
            overflows += 1
            continue
        wrapper.step()
        losses.append(loss.item())
    assert bool(overflows) == (half == torch.float16)
    assert losses[-1] < 0.7 * losses[0]


class ForgottenDeviceFails(TorchFunctionMode):
    """A tensor that our code makes without naming a device lands on another one, as it would beside a GPU."""

    MAKERS = ("arange", "empty", "eye", "full", "ones", "rand", "randn", "randperm", "tensor", "zeros")
    HOME = str(Path(convnmt_plugin.__file__).parent)

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        is_ours = sys._getframe(1).f_code.co_filename.startswith(self.HOME)
        if is_ours and function in [getattr(torch, name) for name in self.MAKERS]:
            self.seen = True
            assert "device" in options, f"torch.{function.__name__} names no device"
        return function(*arguments, **options)


@pytest.mark.parametrize("name", MODELS)
def test_training_and_search_make_no_tensor_without_a_device(name):
    model, task = model_and_task(name, sampled_words=3, word_penalty=-1.0)
    generator = task.build_generator([model], GenerationConfig(beam=2, max_len_b=4))
    with ForgottenDeviceFails() as mode:
        found = task.inference_step(generator, [model], {"net_input": INPUTS})
        task.train_step(
            BATCH, model, ChunkedCrossEntropy(task, False, 0.1), Namespace(backward=torch.Tensor.backward), 0
        )
    assert mode.seen
    assert len(found) == 2


def test_two_workers_train_under_the_default_ddp_back_end(data, tmp_path):
    """PyTorch's own wrapper fails at the second update if any parameter got no gradient in the first."""
    flags = [*TINY_BASE, "--arch", PAPER, "--cnn-a-dim", 32, "--decoder-cell", "lstm", "--optimizer", "sgd"]
    flags += "--task convnmt_translation --select-vocabulary --batch-size 8 --update-freq 2 --max-update 3".split()
    flags += "--cpu --num-workers 0 --distributed-backend gloo --user-dir convnmt_plugin".split()
    result = command(*torchrun(), "fairseq-train", data, *flags, "--save-dir", tmp_path)
    assert "training on 2 devices" in result.stdout
    state = state_of(tmp_path / "checkpoint_last.pt")
    assert state["cfg"]["distributed_training"]["ddp_backend"] == "pytorch_ddp"
    assert state["optimizer_history"][-1]["num_updates"] == 3


def test_several_workers_do_not_each_align_a_large_corpus(data, tmp_path, monkeypatch):
    for path in data.glob("*.en-de.*"):
        (tmp_path / path.name).symlink_to(path)
    for path in data.glob("dict.*"):
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.setattr(task_module, "MOST_PAIRS_ALIGNED_BY_WORKERS", 100)
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    task = ConvnmtTask.setup_task(TaskConfig(data=str(tmp_path), select_vocabulary=True))
    with pytest.raises(ConvnmtError, match="first run: python -m") as refusal:
        task.candidates(INPUTS["src_tokens"])
    command(sys.executable, *str(refusal.value).partition("first run: python")[2].split())
    assert task.candidates(INPUTS["src_tokens"]).size(0) == 2


def test_a_process_exits_with_success_while_batches_are_being_prefetched():
    script = """
import torch
from fairseq.data.iterators import BufferedIterator
import convnmt_plugin

class Batches:
    def __len__(self):
        return 10**9

    def __iter__(self):
        while True:
            yield torch.rand(300, 300).exp().dim()

print([next(BufferedIterator(room, Batches())) for room in (1, 10**9)])
"""
    assert command(sys.executable, "-c", script).stdout == "[2, 2]\n"
