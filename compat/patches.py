"""Every change that we make to fairseq's source, with its reason."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Patch:
    """Replaces the regular expression `old`, which must match `count` times in each of `files`."""

    reason: str
    files: str
    old: str
    new: str
    count: int = 1

    def apply(self, root: Path) -> None:
        for name in self.files.split():
            path = root / name
            text, found = re.subn(self.old, self.new, path.read_text(encoding="utf-8"))
            if found != self.count:
                raise RuntimeError(f"{name}: {self.old!r} matched {found} times, not {self.count} ({self.reason})")
            path.write_text(text, encoding="utf-8")


FACTORIES = "Python 3.11 refuses a dataclass instance as a default"
INSTANCE, FACTORY = r"(?m)^(    \w+: \w+Config) = (\w+Config)\(\)$", r"\1 = field(default_factory=\2)"
TRANSFORMER = "fairseq/models/transformer/transformer_config.py"
NUMPY = "numpy 2 removed this spelling"
HYDRA = "hydra 1.3 warns of, or removed, this call"

PATCHES = [
    Patch(
        "collecting garbage among all that torch and fairseq import made every command start and end seconds late",
        "fairseq_cli/__init__.py",
        r"\A",
        "import atexit\nimport gc\n\ngc.set_threshold(20_000)\natexit.register(gc.freeze)\n",
    ),
    Patch(
        "torch hides these methods from its compiler, which fairseq never uses and which takes seconds to import",
        "fairseq_cli/train.py",
        r"(?m)^def main\(.*\n",
        r'\g<0>    for name in ("add_param_group", "load_state_dict", "state_dict", "zero_grad"):\n'
        r"        method = getattr(torch.optim.Optimizer, name)\n"
        r'        setattr(torch.optim.Optimizer, name, getattr(method, "__wrapped__", method))\n',
    ),
    Patch(
        "a runtime-only install has fairseq's commands, and not what they need",
        "fairseq_cli/__init__.py",
        r"\Z",
        'if not __import__("importlib.util").util.find_spec("torch"):\n'
        '    raise SystemExit("fairseq needs torch. Run `pip install` on the wheel of convnmt without --no-deps.")\n',
    ),
    *(
        Patch("writing each id into a tensor was most of the binarizer's time", "fairseq/data/dictionary.py", *change)
        for change in [
            (r"torch.IntTensor(\(nwords \+ 1 if append_eos else nwords\))", r"[0] * \1"),
            (r"(ids\[nwords\] = self.eos_index\n +return) ids", r"\1 torch.IntTensor(ids)"),
        ]
    ),
    *(
        Patch("the first chunk waited for all others, and a dead worker for ever", "fairseq/binarizer.py", *change)
        for change in [
            ("from multiprocessing import Pool", "from concurrent.futures import ProcessPoolExecutor"),
            (r"Pool\(processes=num_workers - 1\)", "ProcessPoolExecutor(num_workers - 1)"),
            (r"(?s)apply_async\((.*?)args=\((.*?)kwds=\{.*?else \{\},", r"submit(\1*(\2vocab_size=vocab_size,"),
            (
                r"(?s) +pool.close\(\).*?merge\(summ\)\n(.*?if num_workers > 1:\n)",
                r"\1            with pool:\n                for r in worker_results:\n"
                r"                    final_summary.merge(r.result())\n",
            ),
        ]
    ),
    Patch(
        "a second try was written behind the failed one, and a checkpoint must reach the disk before its name does",
        "fairseq/checkpoint_utils.py",
        r"(?s)for i in range\(3\):\n +try:\n +return torch.save.*?raise\n",
        r"torch.save(obj, f)\n    if os.path.isfile(str(getattr(f, 'name', ''))):\n"
        r"        f.flush()\n        os.fsync(f.fileno())\n",
    ),
    Patch(FACTORIES, "fairseq/dataclass/configs.py", INSTANCE, FACTORY, 11),
    Patch(FACTORIES, TRANSFORMER, INSTANCE, FACTORY, 2),
    Patch(FACTORIES, TRANSFORMER, r"default=QuantNoiseConfig\(\)", "default_factory=QuantNoiseConfig"),
    Patch(
        FACTORIES,
        "fairseq/dataclass/initialize.py",
        r"FairseqConfig.__dataclass_fields__\[k\].default",
        "getattr(FairseqConfig(), k)",
    ),
    Patch(
        "checkpoints load with weights_only and an allow-list",
        "fairseq/checkpoint_utils.py",
        r"state = torch\.load\(",
        "state = safe_load.load(",
        2,
    ),
    Patch(
        "the import for the patch above",
        "fairseq/checkpoint_utils.py",
        r"(?m)^from fairseq.data import data_utils$",
        r"from fairseq import safe_load\n\g<0>",
    ),
    Patch(
        "what one worker broadcasts to the others is no file, and holds fairseq's own classes",
        "fairseq/distributed/utils.py",
        r'torch.load\(buffer, map_location="cpu"\)',
        'torch.load(buffer, map_location="cpu", weights_only=False)',
    ),
    Patch(
        "a kill during a plain copy leaves checkpoint_last.pt cut short",
        "fairseq/file_io.py",
        r"return shutil.copyfile\(src_path, dst_path\)",
        r'os.replace(shutil.copyfile(src_path, f"{dst_path}.tmp"), dst_path)\n        return dst_path',
    ),
    Patch(
        "on Windows, rename refuses to replace a file",
        "fairseq/file_io.py",
        r"os.rename\(src, dst\)",
        "os.replace(src, dst)",
    ),
    Patch(
        "--user-dir may name an installed package, so that it works from any folder",
        "fairseq/utils.py",
        r"else:\n( +)raise FileNotFoundError\(module_path\)",
        r"elif args.user_dir.isidentifier() and importlib.util.find_spec(args.user_dir):\n"
        r"\1module_path = importlib.import_module(args.user_dir).__path__[0]\n"
        r"\1import_user_module.memo = {module_path, *getattr(import_user_module, 'memo', ())}\n"
        r"                \g<0>",
    ),
    Patch("the import for the patch above", "fairseq/utils.py", r"(?m)^import importlib$", "import importlib.util"),
    Patch(
        "--user-dir registered nothing if convnmt was imported before fairseq, as in our own processes and workers",
        "fairseq/utils.py",
        r'(?s)"something unique and try again.*?\n {16}\)\n',
        r'\g<0>        if os.path.basename(module_path) == "convnmt_plugin":\n'
        r'            importlib.import_module("convnmt_plugin.registry")\n',
    ),
    Patch(
        "--help was answered before the flags of the chosen architecture, task and optimiser were added",
        "fairseq/options.py",
        r"(?m)^    args, _ = parser.parse_known_args\(input_args\)$",
        r'    words = list(__import__("sys").argv[1:] if input_args is None else input_args)\n'
        r'    args, _ = parser.parse_known_args([word for word in words if word not in ("-h", "--help")])\n'
        r'    if getattr(args, "arch", "") is None:\n'
        r"        parser.parse_known_args(words)\n"
        r'        parser.error("the following arguments are required: --arch/-a")',
    ),
    Patch(
        "a forgotten --user-dir or --task gave pages of usage, and no remedy",
        "fairseq/options.py",
        r"(?m)^    parser = argparse.ArgumentParser\(allow_abbrev=False\)$",
        r"    from fairseq.advising_parser import AdvisingParser\n\n    parser = AdvisingParser(allow_abbrev=False)",
    ),
    Patch(
        "a checkpoint whose architecture is not registered failed with a KeyError or a page of settings",
        "fairseq/checkpoint_utils.py",
        r"(?m)^( +)if task is None:\n +task = tasks.setup_task\(cfg.task\)$",
        r"\1require_architecture(filename, cfg)\n\g<0>",
    ),
    Patch(
        "the import for the patch above",
        "fairseq/checkpoint_utils.py",
        r"(?m)^from fairseq.file_io import PathManager$",
        r"\g<0>\nfrom fairseq.unregistered import require_architecture",
    ),
    Patch(
        "a user's mistake is told in its one sentence, without a traceback",
        "fairseq_cli/__init__.py",
        r"\Z",
        "import sys\n\n\n"
        "def _tell(kind, error, trace, otherwise=sys.excepthook):\n"
        '    if kind.__name__ in ("ConvnmtError", "UnregisteredArchitectureError"):\n'
        "        print(error, file=sys.stderr)\n"
        "    else:\n"
        "        otherwise(kind, error, trace)\n\n\n"
        "sys.excepthook = _tell\n",
    ),
    Patch("torch 2.16 has no TorchScript", "fairseq/models/model_utils.py", r"@torch.jit.script\n", "", 5),
    Patch(
        "the Transformer's fast path fails in generation on torch 2",
        "fairseq/modules/transformer_layer.py",
        r"self.can_use_fastpath = \(",
        "self.can_use_fastpath = False and (",
    ),
    Patch(NUMPY, "fairseq/modules/dynamic_crf_layer.py", r"np\.float\(", "float("),
    Patch(NUMPY, "fairseq/data/data_utils.py", r"np\.int,", "int,"),
    Patch(NUMPY, "fairseq/data/data_utils.py", 'interpolation="lower"', 'method="lower"'),
    Patch(
        NUMPY,
        "fairseq/data/token_block_dataset.py fairseq/data/language_pair_dataset.py",
        r"np\.compat\.long",
        "int",
    ),
    Patch(
        "libbleu is a Python module here",
        "fairseq/scoring/bleu.py",
        r"ctypes.cdll.LoadLibrary\(libbleu.__file__\)",
        "libbleu",
    ),
    Patch(
        "fairseq-validate fails with a bare KeyError without --task, which the other commands default",
        "fairseq/options.py",
        r"def get_validation_parser\(default_task=None\)",
        'def get_validation_parser(default_task="translation")',
    ),
    Patch("sacreBLEU 2 wants lists", "fairseq_cli/score.py", r"\(fdsys, \[fdref\]\)", "(list(fdsys), [list(fdref)])"),
    Patch(
        "--sentence-bleu calls the scorer with arguments that it no longer takes",
        "fairseq_cli/score.py",
        r"bleu.Scorer\(dict.pad\(\), dict.eos\(\), dict.unk\(\)\)",
        "bleu.Scorer(bleu.BleuConfig(pad=dict.pad(), eos=dict.eos(), unk=dict.unk()))",
    ),
    Patch(
        "DistributedDataParallel takes no device ids on a CPU",
        "fairseq/models/distributed_fairseq_model.py",
        r"(device_ids|output_device)=(\[?args.device_id\]?),",
        r'\1=\2 if torch.device(device).type == "cuda" else None,',
        2,
    ),
    Patch("--bf16 also exists off TPUs", "fairseq/options.py", r"    if args.bf16:\n        args.tpu = True\n", ""),
    Patch(
        "the scaler must see the optimiser that it has unscaled, or it unscales twice",
        "fairseq/optim/amp_optimizer.py",
        r"self.scaler.step\(self.fp32_optimizer\)",
        "self.scaler.step(self.optimizer)",
    ),
    Patch(
        "torch.cuda.amp is deprecated",
        "fairseq/optim/amp_optimizer.py fairseq/tasks/fairseq_task.py",
        r"torch\.cuda\.amp\.(\w+)\(",
        r'torch.amp.\1("cuda", ',
    ),
    Patch(
        "pinning warns where there is no GPU",
        "fairseq/data/iterators.py",
        "pin_memory=True",
        "pin_memory=torch.cuda.is_available()",
        2,
    ),
    Patch(
        "importing fairseq must not configure the caller's logging",
        "fairseq/tasks/text_to_speech.py fairseq/tasks/frm_text_to_speech.py",
        r"logging.basicConfig\(\n(    .*\n)+\)\n",
        "",
    ),
    Patch(HYDRA, "fairseq/dataclass/utils.py", r"from hydra\.experimental import", "from hydra import"),
    Patch(HYDRA, "fairseq/dataclass/utils.py", r"initialize\(config_path=config_path", r'\g<0>, version_base="1.1"'),
    Patch(
        "fairseq's configs are in hydra 1.0's dialect, which hydra 1.3 reads but warns of",
        "fairseq/dataclass/initialize.py",
        r"(?m)^logger = .*$",
        r'\g<0>\nwarnings.filterwarnings("ignore", "(?s).*(/1.0_to_1.1/|Hydra 1.1 compatibility)", UserWarning)',
    ),
    Patch("the import for the patch above", "fairseq/dataclass/initialize.py", "import logging", r"\g<0>, warnings"),
    Patch(
        HYDRA,
        "fairseq/dataclass/utils.py",
        r'( +)composed_cfg = compose\("config", overrides=overrides, strict=False\)',
        r'\1composed_cfg = compose("config", overrides=overrides)\n\1OmegaConf.set_struct(composed_cfg, False)',
    ),
    Patch(HYDRA, "fairseq_cli/hydra_train.py", r'config_name="config"\)', 'config_name="config", version_base="1.1")'),
]
