"""`convnmt runs` prints a table that compares finished runs."""

import argparse
import json
import re
import shutil
from pathlib import Path
from typing import Any

from convnmt_plugin.system.standard_streams import printable

TABLES = {"text": "simple", "markdown": "github", "latex": "latex_booktabs"}  # These are tabulate's names.
COUNTS = ("parameters", "updates", "tokens a second")


def add_command(commands: Any) -> None:
    """Add the command and its options to argparse's subcommands."""
    parser = commands.add_parser("runs", help="compare runs in a table, with mean and spread over seeds")
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a folder that convnmt train made")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--format", choices=[*TABLES, "json"], default="text", help="default: text")
    shape.add_argument("--json", action="store_const", const="json", dest="format", help="print one object a row")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print one row for each set of settings."""
    from tabulate import tabulate

    from convnmt_plugin.training.comparison import compare_runs

    rows = compare_runs(args.runs)
    if args.format == "json":
        for row in rows:
            figures = {name: figure._asdict() for name, figure in row.figures.items()}
            print(json.dumps({"runs": row.runs, "settings": row.settings, "figures": figures}))
        return
    table = []
    for row in rows:
        cells = {"runs": ", ".join(row.runs), **row.settings}
        cells |= {name: _figure(name, figure.mean, figure.spread) for name, figure in row.figures.items()}
        table.append({_text(name, args.format): _text(cell, args.format) for name, cell in cells.items()})
    text = tabulate(table, "keys", TABLES[args.format], disable_numparse=True)
    if args.format == "text" and _overflows_terminal(text):
        names = dict.fromkeys(name for cells in table for name in cells)
        turned = [[name, *(cells.get(name, "") for cells in table)] for name in names]
        by_column = tabulate(turned, "firstrow", TABLES["text"], disable_numparse=True)
        text = min(text, by_column, key=_width)
    print(text)


def _width(text: str) -> int:
    return max(map(len, text.splitlines()))


def _overflows_terminal(text: str) -> bool:
    """Tell whether the text's lines would wrap. A file or a pipe has no width."""
    return 0 < shutil.get_terminal_size(fallback=(0, 0)).columns < _width(text)


def _figure(name: str, mean: float, spread: float | None) -> str:
    digits = 0 if name in COUNTS else 2
    return f"{mean:,.{digits}f}" + (f" ± {spread:,.{digits}f}" if spread else "")


def _text(cell: str, table: str) -> str:
    """Keep a cell as text. tabulate itself escapes only for LaTeX, where two dashes would still become one."""
    cell = " ".join(printable(cell).split())
    if table == "markdown":
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell)
    return cell.removeprefix("--") if table == "latex" else cell
