"""Builds the engine and puts a patched fairseq into the wheel. The metadata is in pyproject.toml."""

import re
import sys
from pathlib import Path

import nanobind
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))

from compat.bundle import bundle_fairseq

ENGINE = Path("convnmt_plugin/runtime/engine")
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


class BuildEngine(build_ext):
    def build_extension(self, ext):
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = ["/std:c++17", "/O2"]
        else:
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

setup(ext_modules=[engine], cmdclass={"build_py": BuildWithFairseq, "build_ext": BuildEngine})
