"""Builds the engine and the training kernels, and puts a patched fairseq into the wheel."""

import re
import sys
import sysconfig
from pathlib import Path

import nanobind
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))

from compat.bundle import bundle_fairseq

ENGINE = Path("convnmt_plugin/runtime/engine")
KERNELS = Path("convnmt_plugin/nn/fused/kernels")
AVX512 = ["avx2", "fma", "avx512f", "avx512bw", "avx512dq", "avx512vl"]
BF16 = [*AVX512, "avx512bf16"]
INSTRUCTIONS = {"avx2": ["avx2", "fma"], "avx512": AVX512, "zen": BF16, "amx": [*BF16, "amx-tile", "amx-bf16"]}
VERSION = re.search(r'__version__ = "(.+)"', Path("convnmt_plugin/__init__.py").read_text(encoding="utf-8"))[1]
NANOBIND = Path(nanobind.__file__).parent


class BuildWithFairseq(build_py):
    def run(self):
        super().run()
        if self.editable_mode:
            # An editable wheel drops build_lib, but keeps the .data folder that install_data lies in.
            bundle_fairseq(Path(self.get_finalized_command("install").install_data).parent / "purelib")
        else:
            bundle_fairseq(Path(self.build_lib))


class BuildExtensions(build_ext):
    def build_extension(self, ext):
        if ext is engine and self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = ["/std:c++17", "/O2"]
        elif ext is engine:
            # They forbid contraction: every kernel then rounds alike, and a translation does not depend on the CPU.
            ext.extra_compile_args = ["-O3", "-g0", *(ENGINE / "compile_flags.txt").read_text().split()]
        super().build_extension(ext)


engine = Extension(
    "_convnmt_engine",
    sources=[*sorted(path.as_posix() for path in ENGINE.glob("*.cpp")), str(NANOBIND / "src" / "nb_combined.cpp")],
    depends=sorted(path.as_posix() for path in ENGINE.glob("*.h")),
    include_dirs=[nanobind.include_dir(), str(NANOBIND / "ext" / "robin_map" / "include")],
    define_macros=[("CONVNMT_VERSION", VERSION), ("NB_COMPACT_ASSERTIONS", None)],
    language="c++",
    optional=True,  # Without a compiler, fairseq's search translates.
)


def training_kernels(name, instructions):
    flags = "-std=c++17 -O3 -g0 -fopenmp -fvisibility=hidden -fno-strict-aliasing -fno-math-errno -fno-trapping-math"
    return Extension(
        f"_convnmt_training_{name}",
        sources=[(KERNELS / "kernels.cpp").as_posix()],
        depends=sorted(path.as_posix() for path in KERNELS.glob("*.h")),
        extra_compile_args=[*flags.split(), *(f"-m{each}" for each in instructions)],
        extra_link_args=["-fopenmp"],
        language="c++",
        optional=True,  # Without them, PyTorch trains.
    )


extensions = [engine]
if sysconfig.get_platform() == "linux-x86_64":
    extensions += [training_kernels(name, instructions) for name, instructions in INSTRUCTIONS.items()]

setup(ext_modules=extensions, cmdclass={"build_py": BuildWithFairseq, "build_ext": BuildExtensions})
