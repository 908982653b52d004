"""`convnmt models` lists the bundled models."""

import argparse
import json
from pathlib import Path
from typing import Any


def add_command(commands: Any) -> None:
    """Add the command and its options to argparse's subcommands."""
    parser = commands.add_parser("models", help="list the bundled models, whose names work wherever a folder does")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each model")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print a line for each model, with the translators first."""
    from convnmt_plugin.store.bundled_models import bundled_folders

    records = [_record(name, folder) for name, folder in bundled_folders().items()]
    records.sort(key=lambda record: "source" not in record)
    if args.json:
        for record in records:
            print(json.dumps(record))
        return
    rows = [("Name", "Does", "Size", "Card"), *map(_row, records)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def _record(name: str, folder: Path) -> dict[str, Any]:
    from convnmt_plugin.store.bundled_models import DEFAULT_NAMES
    from convnmt_plugin.store.model_folder import CONFIG, TRANSLATOR, card_of, file_of
    from convnmt_plugin.system.files import read_json

    config = read_json(folder / CONFIG)
    record = {"name": name, "kind": config["kind"], "default": name in DEFAULT_NAMES.values()}
    if config["kind"] == TRANSLATOR:
        record |= {side: config["text"][side]["language"] for side in ("source", "target")}
    else:
        record["dimension"] = config["settings"]["embed_dim"]
    size = sum(file_of(folder, config, file).stat().st_size for file in config["files"])
    return record | {"bytes": size, "folder": str(folder), "card": str(card_of(folder))}


def _row(record: dict[str, Any]) -> tuple[str, str, str, str]:
    if "source" in record:
        does = f"translates {record['source']} to {record['target']}"
    else:
        does = f"gives sentence vectors of {record['dimension']}"
    if record["default"]:
        does += " (default)"
    return record["name"], does, f"{record['bytes'] / 1e6:.1f} MB", record["card"]
