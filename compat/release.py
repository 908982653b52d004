"""Gets fairseq's official wheel. Nothing in it is run."""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SHA256 = "08fa308c760f995cdc13d9c385e2b9d923a78b48275d8b4d78f3a854c71a8f29"
LOCAL_COPY = "CONVNMT_FAIRSEQ_WHEEL"
DOWNLOAD = "download --no-deps --only-binary=:all: --python-version=3.8 --platform=manylinux1_x86_64 fairseq==0.12.2"


def official_wheel() -> bytes:
    """The wheel's bytes, from the file that the environment names or from pip's configured index."""
    local = os.environ.get(LOCAL_COPY)
    wheel = Path(local).read_bytes() if local else _download()
    digest = hashlib.sha256(wheel).hexdigest()
    if digest != SHA256:
        raise RuntimeError(
            f"{local or 'The download'} is not fairseq's own 0.12.2 wheel: its SHA-256 is {digest}, not {SHA256}."
        )
    return wheel


def _download() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", *DOWNLOAD.split(), "--dest", folder]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(
                f"Could not download fairseq:\n{result.stderr[-2000:]}\n"
                f"To build offline, run `pip {DOWNLOAD}` elsewhere and set {LOCAL_COPY} to that file."
            )
        return next(Path(folder).glob("*.whl")).read_bytes()
