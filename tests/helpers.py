"""These helpers start real processes, as a user would start them."""

import importlib
import multiprocessing
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CONVNMT_TEST_DATA", ROOT.parent / "shared" / "data"))
BIN = Path(sys.executable).parent
# Odd sizes, which fill none of the engine's blocks.
TINY_FAST = "--embed-dim 36 --hidden-dim 41 --readout-dim 50 --cnn-a-layers 2 --cnn-c-layers 1".split()
TINY_BASE = "--arch conv_encoder_gru --embed-dim 24 --hidden-dim 32 --cnn-a-layers 2 --cnn-c-layers 1".split()


def environment(**more):
    return {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "GLOO_SOCKET_IFNAME": "lo", **more}


def command(*words, given=None, fails=False, cwd=None, **env):
    """By default outside the checkout, so that the installed package runs."""
    words = [str(word) for word in words]
    given = given.encode() if isinstance(given, str) else given or b""
    cwd = cwd or tempfile.gettempdir()
    result = subprocess.run(words, input=given, capture_output=True, cwd=cwd, env=environment(**env), timeout=600)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert bool(result.returncode) == fails, f"{words}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result


def convnmt(*words, **options):
    """Training stays in float32, since a timed trial would otherwise choose its precision."""
    if words[:1] == ("train",):
        words = ("train", "--float32", *words[1:])
    result = command("convnmt", *words, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def _run_cli(name, words, output):
    with open(output, "w", encoding="utf-8") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(tempfile.gettempdir())
    sys.argv = [f"fairseq-{name}", *words]
    importlib.import_module(f"fairseq_cli.{name}").cli_main()


def fairseq(name, *words, fails=False):
    """A fairseq command in a new process, forked from one that has torch imported: that saves seconds each time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fairseq_cli", "torch", "hydra", "sacrebleu"])
    words = [*map(str, words), "--user-dir", "convnmt_plugin"]
    words += ["--cpu", "--num-workers", "0"] if name != "preprocess" else []
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        process = context.Process(target=_run_cli, args=(name, words, output.name))
        process.start()
        process.join()
        text = output.read()
    assert bool(process.exitcode) == fails, text[-4000:]
    return text


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def torchrun():
    return [
        "torchrun",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        free_port(),
        "--no-python",
    ]


def field(output, kind):
    """The last column of fairseq-generate's lines of one kind, in the corpus's order."""
    found = re.findall(rf"(?m)^{kind}-(\d+)\t(?:.*\t)?(.*)$", output)
    return [text for _, text in sorted(found, key=lambda each: int(each[0]))]


def lines_of(path):
    return path.read_bytes().decode().split("\n")[:-1]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def state_of(path):
    from fairseq import checkpoint_utils

    import convnmt_plugin.registry  # noqa: F401

    return checkpoint_utils.load_checkpoint_to_cpu(str(path))


def tiny_model(architecture="conv_encoder_gru", words=20, seed=0, **changes):
    """With weights large enough that every part matters."""
    from dataclasses import replace

    import torch

    from convnmt_plugin.nn.config import PRESETS
    from convnmt_plugin.nn.encoder_options import with_options
    from convnmt_plugin.registry.models import ConvEncoderModel
    from convnmt_plugin.runtime.fairseq_search import dictionary_of

    torch.manual_seed(seed)
    preset = with_options(PRESETS[architecture], changes.get("encoder_type"))
    sizes = {"embed_dim": 6, "hidden_dim": 10, "cnn_a_layers": 3, "cnn_c_layers": 2}
    if getattr(preset, "cnn_a_dim", 0):
        sizes |= {"cnn_a_dim": 8, "output_dim": 7}
    dictionary = dictionary_of([f"w{i}" for i in range(words)])
    model = ConvEncoderModel(replace(preset, **sizes | changes), dictionary, dictionary)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return model.eval()


def save_tiny_teacher(folder, lines):
    """Save a real BERT with random weights, so small that labelling takes no time, and give its vocabulary."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"\w+|\S", " ".join(lines).lower())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    return pieces
