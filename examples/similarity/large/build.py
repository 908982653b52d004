#!/usr/bin/env python3
"""Makes the bundled similarity-en-large in WORK/model. Needs the extra `teacher`, and a CPU with bfloat16.

Each step leaves its result in WORK, and is not done again.
"""

import argparse
import json
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import student
import torch
from calibration import calibrate
from teachers import Teacher
from texts import key_of, make_texts, reserved_keys
from topics import topical_texts
from torch import Tensor
from torch.nn import functional as F
from vocabulary import emoji_names, is_kept, whole_words

from convnmt_plugin import SentenceEncoder
from convnmt_plugin.toolkit import load_encoder, new_encoder, save_encoder, trainable_encoder, write_text

TEACHERS = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/paraphrase-MiniLM-L6-v2"
SECOND_SHARE = 0.35  # of a cosine between two targets
TENTHS = {
    "mixed": (9, 5),
    "everyday": (6, 2),
    "topical": (8, 0),
    "spliced": (8, 2),
    "messages": (5, 2),
    "descriptions": (6, 6),
    "phrases": (6, 2),
    "keywords": (4, 2),
    "wikipedia": (4, 0),
    "paragraphs": (3, 0),
    "europarl": (2, 0),
}
"""Labelling is the slow part. Each teacher labels so many tenths of each kind of text."""
TWICE_LABELLED = 1.5  # times in an epoch
TOPICAL = 160_000
SIZES = {"embed_dim": 384, "cnn_a_dim": 48, "cnn_a_layers": 1, "cnn_c_dim": 160, "cnn_c_layers": 2}
HASHED_ROWS, REPEAT_DAMPING = 4096, 0.35
WHITENING = 0.15  # the power of its variance by which each direction of the targets is divided
TABLE_SIZE, SMOOTHING = 0.3, 1e-3  # the table's root mean square, and the frequency that halves a token's weight


class Projection:
    """A projection joins the teachers' vectors and keeps the directions in which they vary most.

    Where the second teacher's vector is missing, its linear estimate from the first's stands in.
    """

    def __init__(self, labels: list[np.ndarray], width: int) -> None:
        both = torch.cat([torch.from_numpy(each[::4]) for each in labels if each.shape[1] == 2]).float()
        self._means = both.mean(0)
        first, second = (both - self._means).unbind(1)
        self._estimate = torch.linalg.solve(first.T @ first + torch.eye(first.size(1)), first.T @ second)
        sample = torch.cat([self._joined(each[::20]) for each in labels])
        self._mean = sample.mean(0)
        variances, axes = torch.linalg.eigh(torch.cov(sample.T))
        rotation = torch.linalg.qr(torch.randn(width, width)).Q  # Numbers of one size round best.
        self._axes = (axes * variances**-WHITENING)[:, -width:] @ rotation

    def targets(self, labels: np.ndarray) -> Tensor:
        """Give unit vectors in bfloat16."""
        with torch.autocast("cpu", torch.bfloat16):
            parts = np.array_split(labels, len(labels) // 8192 + 1)
            return torch.cat([F.normalize((self._joined(part) - self._mean) @ self._axes, dim=1) for part in parts])

    def table(self, labels: np.ndarray) -> Tensor:
        """Give the first rows of the table, of the labels of single tokens."""
        joined = self._joined(labels)
        return (joined - joined.mean(0)) @ self._axes

    def _joined(self, labels: np.ndarray) -> Tensor:
        first, *second = torch.from_numpy(labels).float().unbind(1)
        other = second[0] if second else (first - self._means[0]) @ self._estimate + self._means[1]
        return torch.cat([first * (1 - SECOND_SHARE) ** 0.5, other * SECOND_SHARE**0.5], 1)


def stored(path: Path, make: Callable[[], Any]) -> Any:
    """Give what a .json or .npy file holds, and make it first if it is not there."""
    if not path.exists():
        print(f"Making {path}", flush=True)
        if path.suffix == ".json":
            write_text(path, json.dumps(make()))
        else:
            np.save(path.with_name("draft.npy"), make())
            path.with_name("draft.npy").replace(path)
    return json.loads(path.read_bytes()) if path.suffix == ".json" else np.load(path)


@cache
def teacher(number: int) -> Teacher:
    return Teacher(TEACHERS[number])


def labelled_vocabulary(counts: dict[str, int], work: Path) -> tuple[list[str], np.ndarray]:
    """Give the vocabulary, and both teachers' vectors of each entry. The default encoder has the teachers' pieces."""
    known = load_encoder(SentenceEncoder.load().folder).vocabulary
    emoji = emoji_names()
    pieces = [piece for piece in known if is_kept(piece) and piece not in emoji]
    words = whole_words(counts, set(known))

    def label(each: Teacher) -> np.ndarray:
        return np.concatenate([each.label_pieces(pieces), each.label([*emoji.values(), *words])])

    labels = stored(work / "vocabulary.npy", lambda: np.stack([label(teacher(0)), label(teacher(1))], 1))
    return [*pieces, *emoji, *words], labels


def labelled_tenth(kind: str, texts: list[str], tenth: int, work: Path) -> tuple[list[str], np.ndarray]:
    """Give one tenth of a kind's texts, and their vectors as [texts, teachers, width]."""
    part = texts[len(texts) * tenth // 10 : len(texts) * (tenth + 1) // 10]
    numbers = [number for number, tenths in enumerate(TENTHS[kind]) if tenth < tenths]
    return part, stored(work / f"{kind}.{tenth}.npy", lambda: np.stack([teacher(n).label(part) for n in numbers], 1))


def distilled(corpora: Path, work: Path, updates: int) -> Any:
    """Make and label the texts, and train a model on them."""
    texts, counts = stored(work / "texts.json", lambda: make_texts(corpora))
    vocabulary, of_tokens = labelled_vocabulary(counts, work)

    def topical() -> list[str]:
        vectors = {piece: row for piece, row in zip(vocabulary, of_tokens[:, 0].astype("f")) if piece.isalpha()}
        made = topical_texts(texts["mixed"] + texts["everyday"] + texts["europarl"], vectors, TOPICAL)
        reserved = reserved_keys(corpora)
        return [text for text in dict.fromkeys(made) if key_of(text) not in reserved]

    texts["topical"] = stored(work / "topical.json", topical)
    parts = [labelled_tenth(kind, texts[kind], tenth, work) for kind in TENTHS for tenth in range(TENTHS[kind][0])]
    words = [row for row, piece in enumerate(vocabulary) if not piece.startswith(("##", "<"))]
    model = new_encoder(vocabulary, HASHED_ROWS, repeat_damping=REPEAT_DAMPING, **SIZES)
    net, ids_of = trainable_encoder(model)
    project = Projection([labels for _, labels in parts], SIZES["embed_dim"])
    ids = [ids_of(text) for part, _ in parts for text in part] + [[row] for row in words]
    labels = [*(labels for _, labels in parts), of_tokens[words]]
    times = np.concatenate([np.full(len(each), TWICE_LABELLED if each.shape[1] == 2 else 1) for each in labels])
    times[-len(words) :] = 1
    lengths = np.array(list(map(len, ids)))
    examples = student.Examples(
        tokens=np.fromiter(chain.from_iterable(ids), np.int32),
        lengths=lengths,
        targets=torch.cat([project.targets(each).bfloat16() for each in labels]),
        times=times * (lengths > 0) * (lengths < student.BATCH // 8),
    )
    print(f"{len(lengths):,} texts of {lengths.sum():,} tokens", flush=True)
    start_from(net, project.table(of_tokens), np.bincount(examples.tokens, minlength=len(model.vocabulary)))
    student.train(net, examples, updates)
    model.weights = {name: tensor.numpy() for name, tensor in net.state_dict().items()}
    return model


@torch.no_grad()
def start_from(net: torch.nn.Module, table: Tensor, counts: np.ndarray) -> None:
    """Start each row as the teachers' vector of its token, and give frequent tokens less weight."""
    sizes = table.norm(dim=1)
    net.W.weight[: len(table)] = table / sizes[:, None] * table.size(1) ** 0.5 * TABLE_SIZE
    net.b[:] = torch.from_numpy(np.log(SMOOTHING / (SMOOTHING + counts / counts.sum())))
    net.b[: len(table)] += (sizes / sizes.mean()).log()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, metavar="CORPORA", help="the model's card lists what this holds")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--updates", type=int, default=11_000, help="default: %(default)s")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not (args.work / "distilled").exists():
        save_encoder(distilled(args.corpora, args.work, args.updates), args.work / "distilled")
    model = load_encoder(args.work / "distilled")
    calibrate(model)
    save_encoder(model, args.work / "model", int8=True, table_in_four_bits=True)


if __name__ == "__main__":
    main()
