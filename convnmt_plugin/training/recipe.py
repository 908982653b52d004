"""The flags that `convnmt train` gives fairseq-train."""

from dataclasses import dataclass

import torch

from convnmt_plugin.nn.config import flag_of
from convnmt_plugin.runtime.folder import FAST, SavedModel
from convnmt_plugin.training.prepare import Prepared

MOST_EPOCHS = 60  # A small corpus would only be learned by heart.
FEWEST_UPDATES = 600
FIRST_CHECKPOINT = "first_checkpoint.pt"


@dataclass(frozen=True)
class Machine:
    gpus: int
    bf16: bool = False

    @classmethod
    def this_one(cls) -> "Machine":
        gpus = torch.cuda.device_count()
        return cls(gpus, gpus > 0 and torch.cuda.get_device_capability()[0] >= 8)

    def flags(self) -> list[str]:
        """fairseq starts a worker for each GPU by itself. Mixed precision keeps float32 copies of the weights."""
        if not self.gpus:
            return "--cpu --num-workers 0 --distributed-backend gloo --ddp-backend legacy_ddp".split()
        return ["--bf16" if self.bf16 else "--fp16", "--fp16-no-flatten-grads", "--ddp-backend", "legacy_ddp"]


def training_flags(
    data: Prepared, architecture: str, seconds: float, machine: Machine, parent: SavedModel | None
) -> list[str]:
    """For a run folder as the working directory."""
    batch = 4000 if machine.gpus else 2000 if data.target_tokens > 100_000 else data.longest
    batch = max(batch, data.longest)
    rate = 4e-3 if architecture in (FAST, "conv_encoder_gru") else 1e-3
    settings = {
        "user_dir": "convnmt_plugin",
        "source_lang": data.languages[0],
        "target_lang": data.languages[1],
        "arch": architecture,
        **(parent.settings if parent else {}),
        "criterion": "convnmt_cross_entropy",
        "label_smoothing": 0.1,
        "optimizer": "convnmt_muon" if architecture == FAST else "adam",
        "lr": rate / 4 if parent else rate,
        "clip_norm": 1,
        "lr_scheduler": "convnmt_budget",
        "budget_seconds": round(seconds, 1),
        "max_update": max(FEWEST_UPDATES, MOST_EPOCHS * data.target_tokens // batch),
        "stop_min_lr": 0,
        "max_tokens": batch,
        "required_batch_size_multiple": 1,
        "max_source_positions": data.longest,
        "max_target_positions": data.longest,
        "save_dir": "checkpoints",
        "log_format": "simple",
    }
    if architecture != FAST and not parent:
        settings["position_count"] = data.longest
    if parent:
        settings["finetune_from_model"] = FIRST_CHECKPOINT
    flags = [word for name, value in settings.items() for word in (flag_of(name), str(value))]
    return ["data", *flags, "--no-epoch-checkpoints", *machine.flags()]
