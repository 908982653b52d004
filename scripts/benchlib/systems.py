"""The translators under test stand behind one interface: subwords to subwords, or a whole command."""

import re
import sys
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchlib.common import CONVNMT, best_time, fairseq, run
from convnmt_plugin.runtime.native import NativeSearch
from convnmt_plugin.runtime.search import LENGTH_A, LENGTH_B, LONGEST_SOURCE, Sentences
from convnmt_plugin.runtime.threads import in_shares
from convnmt_plugin.runtime.translator import ENGINE_SHARE
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.text.postprocessing import Postprocessor, joined
from convnmt_plugin.text.preprocessing import Copy, Preprocessor, Sentence
from convnmt_plugin.text.repetition import without_repetition


class Engine:
    """This system is our engine on the model of a run. Its text pipeline serves the systems with its subwords too."""

    batch_sizes: tuple[int, ...] = ()
    is_trained = True

    def __init__(self, run_folder: Path, **options: Any) -> None:
        self.folder = run_folder / "model"
        self.ours = self
        self.saved = load_model(self.folder)
        self.source, self.target = self.saved.codecs()
        self.preprocessor = Preprocessor(self.saved.text, self.saved.words, self.source)
        self.search = NativeSearch(self.saved, **options)

    def sources_of(self, lines: list[str]) -> Sentences:
        """List what our text pipeline gives a search."""
        segments = (each for line in lines for each in self.preprocessor.preprocess(line, None, {}))
        sentences = (each for each in segments if isinstance(each, Sentence))
        return [ids for sentence in sentences for ids in self.source.chunks(sentence.text, LONGEST_SOURCE)]

    def texts_of(self, lines: list[str], results: dict[tuple, list[int]]) -> list[str]:
        """Finish any system's results, so that each BLEU comes through one text pipeline, with no second search."""
        postprocessor = Postprocessor(self.saved.text)

        def finished(segment: Sentence | Copy) -> str:
            if isinstance(segment, Copy):
                return segment.text
            chunks = self.source.chunks(segment.text, LONGEST_SOURCE)
            ids = [word for chunk in chunks for word in without_repetition(results[tuple(chunk)], chunk)]
            return postprocessor.postprocess(segment, self.target.text(ids))

        segmented = (self.preprocessor.preprocess(line, None, {}) for line in lines)
        return [joined(own, (finished(each) for each in own if isinstance(each, Sentence | Copy))) for own in segmented]

    def job(self, sources: Sentences, beam: int, threads: int) -> partial:
        """Give the call that is timed. It takes as many sentences at a time as the command does."""
        return partial(in_shares, partial(self.search.translate, beam=beam), sources, ENGINE_SHARE, threads)

    def timed(self, sources: Sentences, beam: int, threads: int) -> tuple[float, Sentences]:
        """Give the seconds that the search takes, and its translations."""
        seconds, results = best_time(self.job(sources, beam, threads))
        return seconds, [ids for ids, _ in results]

    def command(self, beam: int, threads: int) -> list:
        """Give the command that translates standard input."""
        return [*CONVNMT, "translate", "--model", self.folder, "--beam", beam, "--threads", threads]


class CTranslate2:
    """This system is CTranslate2 in int8, on a Transformer that has the vocabulary of `ours`."""

    batch_sizes = (2, 4, 8, 16, 32, 64, 128, 256)
    is_trained = True

    def __init__(self, folder: Path, ours: Engine, shortlist: bool = True) -> None:
        import ctranslate2

        self.folder = folder
        self.ours = ours
        self.shortlist = shortlist
        load = partial(ctranslate2.Translator, str(folder), compute_type="int8", intra_threads=1)
        self.translators = {threads: load(inter_threads=threads) for threads in (1, 2)}
        self.batch_size = dict.fromkeys((1, 5), self.batch_sizes[0])

    def job(self, sources: Sentences, beam: int, threads: int) -> partial:
        """Give the call that is timed. The sources are sorted into batches here, so that each has its own limit."""
        order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
        batches = []
        for start in range(0, len(order), self.batch_size[beam]):
            taken = [sources[i] for i in order[start : start + self.batch_size[beam]]]
            subwords = [[self.ours.source.vocabulary[i] for i in source[:-1]] for source in taken]
            batches.append((subwords, self._lengths(taken, beam)))
        return partial(self._translate, batches, order, beam, threads)

    def timed(self, sources: Sentences, beam: int, threads: int) -> tuple[float, Sentences]:
        """Give the seconds that the search takes, and its translations."""
        seconds, results = best_time(self.job(sources, beam, threads))
        return seconds, [self.ours.target.ids(subwords)[:-1] for subwords in results]

    def command(self, beam: int, threads: int) -> list:
        """Give the command that translates standard input."""
        languages = self.ours.source.settings.language, self.ours.target.settings.language
        files = Path(__file__).with_name("ct2_command.py"), self.folder, self.ours.folder / "bpe.codes"
        return [sys.executable, *files, *languages, beam, self.batch_size[beam], threads, int(self.shortlist)]

    def _lengths(self, batch: Sentences, beam: int) -> dict[str, int]:
        return {"max_decoding_length": LENGTH_A * len(batch[-1]) + LENGTH_B}

    def _translate(self, batches: list, order: list[int], beam: int, threads: int) -> list[list[str]]:
        start = partial(self.translators[threads].translate_batch, asynchronous=True, use_vmap=self.shortlist)
        pending = [result for batch, lengths in batches for result in start(batch, beam_size=beam, **lengths)]
        return [result.result().hypotheses[0] for _, result in sorted(zip(order, pending))]


class ForcedLengths(CTranslate2):
    """This system has random weights, so each batch is made to write as many subwords as ours does on average."""

    is_trained = False

    def _lengths(self, batch: Sentences, beam: int) -> dict[str, int]:
        length = max(1, round(mean(len(ids) for ids, _ in self.ours.search.translate(batch, beam))))
        return {"min_decoding_length": length, "max_decoding_length": length}


class Fairseq:
    """This system is fairseq's commands, on the checkpoint of the run that `ours` has the model of."""

    batch_sizes = (16, 32, 64, 128, 256)
    is_trained = True

    def __init__(self, ours: Engine) -> None:
        self.ours = ours
        self.data = ours.folder.parent / "data"
        self.languages = ours.source.settings.language, ours.target.settings.language
        self.flags = ["--user-dir", "convnmt_plugin", "--path", ours.folder.parent / "checkpoints/checkpoint_best.pt"]
        self.flags += ["-s", self.languages[0], "-t", self.languages[1]]
        self.flags += ["--max-len-a", LENGTH_A, "--max-len-b", LENGTH_B]
        self.batch_size = dict.fromkeys((1, 5), self.batch_sizes[0])

    def timed(self, sources: Sentences, beam: int, threads: int) -> tuple[float, Sentences]:
        """Give the seconds by fairseq-generate's clock, which leaves out loading and printing, and its translations."""
        text = "".join(" ".join(self.ours.source.vocabulary[i] for i in source[:-1]) + "\n" for source in sources)
        flags = ["--dataset-impl", "raw", "--beam", beam, "--batch-size", self.batch_size[beam], "--num-workers", 0]
        with TemporaryDirectory() as scratch:
            for code in self.languages:
                Path(scratch, f"dict.{code}.txt").write_bytes((self.data / f"dict.{code}.txt").read_bytes())
                Path(scratch, f"test.{'-'.join(self.languages)}.{code}").write_bytes(text.encode())
            output = run([*fairseq("generate"), scratch, *self.flags, *flags, "--unkpen", "inf"], threads).output
        found = {int(i): words.split() for i, words in re.findall(r"(?m)^H-(\d+)\t.*\t(.*)$", output)}
        speed = float(re.search(r"([\d.]+) sentences/s", output)[1])
        return len(sources) / speed, [self.ours.target.ids(found[i])[:-1] for i in range(len(sources))]

    def command(self, beam: int, threads: int) -> list:
        """Give the command that translates standard input."""
        text = ["--tokenizer", "moses", "--moses-no-escape", "--moses-no-dash-splits", "--bpe", "subword_nmt"]
        text += ["--bpe-codes", self.data / "bpe.codes"]
        return [*fairseq("interactive"), self.data, *self.flags, *text, "--beam", beam]


System = Engine | CTranslate2 | Fairseq
