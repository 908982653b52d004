"""A run finds out which devices and which precision it can train with, and tells fairseq."""

import logging
import subprocess
import sys
from dataclasses import dataclass

from convnmt_plugin.system.errors import ConvnmtError

FIRST_WITH_BF16 = 8  # This is the compute capability of Ampere.
# The trial runs in a process of its own, which gives the GPUs' memory back.
GPU_TRIAL = """
import torch
gpus = range(torch.cuda.device_count()) or [0]
for gpu in gpus:
    torch.ones(1, device=f"cuda:{gpu}").add(1).item()
print(min(torch.cuda.get_device_capability(gpu)[0] for gpu in gpus))
"""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Machine:
    """A machine trains on all its `gpus` or, if it has none, on `threads` of its CPU."""

    gpus: int = 0
    bf16: bool = False
    threads: int = 1
    float32: bool = False
    """If this is set, no product is computed in half precision."""

    @classmethod
    def this_one(cls, threads: int = 1, device: str | None = None, float32: bool = False) -> "Machine":
        """Look at this machine. GPUs that are visible but cannot compute are passed over, unless `device` is cuda."""
        import torch

        from convnmt_plugin.nn.precision import bf16_is_faster

        gpus = 0 if device == "cpu" else torch.cuda.device_count()
        if gpus or device == "cuda":
            trial = subprocess.run([sys.executable, "-c", GPU_TRIAL], capture_output=True, text=True, errors="replace")
            if not trial.returncode:
                capability = int(trial.stdout.split()[-1])
                return cls(gpus, capability >= FIRST_WITH_BF16 and not float32, threads, float32)
            errors = [line for line in trial.stderr.splitlines() if "Error: " in line] or ["its trial crashed"]
            cause = errors[-1].partition("Error: ")[2].rstrip(".") or errors[-1]
            if device == "cuda":
                raise ConvnmtError(f"No GPU can be used: {cause}. Pass --device cpu.")
            log.warning("A GPU is visible but cannot be used: %s. Training on the CPU.", cause)
        return cls(0, not float32 and bf16_is_faster(), threads, float32)

    def flags(self) -> list[str]:
        """Give fairseq-train's flags for the devices and the precision. It starts a worker for each GPU by itself."""
        if not self.gpus:
            alone = "--cpu --num-workers 0 --distributed-world-size 1"  # torchrun's own number replaces this one.
            return f"{alone} --distributed-backend gloo --ddp-backend legacy_ddp".split()
        half = [] if self.float32 else ["--bf16" if self.bf16 else "--fp16"]
        return [*half, "--fp16-no-flatten-grads", "--ddp-backend", "legacy_ddp"]
