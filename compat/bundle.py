"""Lays the patched fairseq out as it goes into our wheel."""

import io
import shutil
import zipfile
from pathlib import Path

from compat.patches import PATCHES
from compat.release import official_wheel

FOLDER = "convnmt_fairseq"
ADDITIONS = Path(__file__).parent / "additions"


def bundle_fairseq(site: Path) -> None:
    """Write fairseq into a folder of its own under `site`, with the .pth file that makes it importable."""
    root = site / FOLDER
    shutil.rmtree(root, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(official_wheel())) as wheel:
        wheel.extractall(root, [name for name in wheel.namelist() if _is_kept(name)])
        (root / "LICENSE").write_bytes(wheel.read("fairseq-0.12.2.dist-info/LICENSE"))
    for patch in PATCHES:
        patch.apply(root)
    for addition in ADDITIONS.rglob("*.py"):
        shutil.copyfile(addition, root / "fairseq" / addition.relative_to(ADDITIONS))
    (site / f"{FOLDER}.pth").write_text(f"{FOLDER}\n", encoding="utf-8")


def _is_kept(name: str) -> bool:
    return (
        name.startswith(("fairseq/", "fairseq_cli/"))
        and not name.startswith("fairseq/examples/")
        and name.endswith((".py", ".yaml", ".txt"))
    )
