"""convnmt export, of our own data and of data that a user binarized."""

import shutil

import numpy as np
import pytest
import sentencepiece
import torch
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer, MosesTokenizerConfig
from helpers import TINY_FAST, convnmt, fairseq, field, lines_of, state_of, write

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.store.model_folder import load_model, save_model
from convnmt_plugin.text.subwords import Bpe
from convnmt_plugin.training.export import OwnText, export


def test_another_architecture_translates_as_fairseq_generate_does(checkpoints, data, corpus, tmp_path):
    convnmt("export", checkpoints["base"], "--data", data, "--out", tmp_path / "model")
    flags = ["--max-len-a", 2, "--max-len-b", 10, "--remove-bpe", "--tokenizer", "moses", "--batch-size", 1]
    flags += ["-s", "en", "-t", "de"]
    expected = field(fairseq("generate", data, "--path", checkpoints["base"], *flags), "D")
    ours = Translator.load(tmp_path / "model", exact=True)  # Its search, since translate() cuts a young model's loops.
    sources = [ours.source.ids(ours.source.pieces(line)) for line in lines_of(corpus / "test.en")]
    assert [ours.target.text(ids) for ids, _ in ours.search.translate(sources, 5)] == expected
    assert ours.translate("The dog sees the cat.")


def test_checkpoints_are_averaged(checkpoints, data, tmp_path):
    state = state_of(checkpoints["fast"])
    weights = state["model"]
    torch.save({**state, "cfg": {"model": state["cfg"]["model"], "task": dict(state["cfg"]["task"])},
                "model": {name: 3 * weight for name, weight in weights.items()}}, tmp_path / "tripled.pt")  # fmt: skip
    export([checkpoints["fast"], tmp_path / "tripled.pt"], data, tmp_path / "mean")
    mean = load_model(tmp_path / "mean").weights
    assert "decoder.net.T.weight" not in mean, "a tied weight is stored once"
    for name, weight in mean.items():
        np.testing.assert_allclose(weight, 2 * weights[name], rtol=1e-3, atol=1e-6)


def test_what_cannot_be_exported_is_refused_with_its_cause(checkpoints, data, model, tmp_path):
    own = shutil.copytree(data, tmp_path / "own", ignore=shutil.ignore_patterns("prepared.json"))
    short = shutil.copytree(data, tmp_path / "short")
    for code in ("en", "de"):
        write(short / f"dict.{code}.txt", "a 1\n")
    shuffled = shutil.copytree(data, tmp_path / "shuffled")
    for code in ("en", "de"):
        write(shuffled / f"dict.{code}.txt", "\n".join(reversed(lines_of(data / f"dict.{code}.txt"))) + "\n")
    cut = write(tmp_path / "cut.pt", checkpoints["fast"].read_bytes()[:5000])
    for paths, folder, text, message in [
        (list(checkpoints.values()), data, None, "cannot be averaged"),
        ([cut], data, None, "no whole fairseq checkpoint"),
        ([checkpoints["fast"]], short, None, "do not fit"),
        ([checkpoints["fast"]], shuffled, None, "do not fit"),
        ([checkpoints["fast"]], own, OwnText("moses"), "does not guess"),
        ([checkpoints["fast"]], own, OwnText("moses", no_subwords=True), "--bpe-codes"),
    ]:
        with pytest.raises(ConvnmtError, match=message):
            export(paths, folder, tmp_path / "refused", text)
    notes = write(shutil.copytree(model, tmp_path / "model") / "notes.txt", "mine")
    with pytest.raises(ConvnmtError, match=r"notes\.txt, which would be lost"):
        save_model(load_model(model), notes.parent)


@pytest.mark.parametrize("kind", ["moses and bpe, two dictionaries", "sentencepiece, one dictionary"])
def test_data_that_the_user_binarized(kind, corpus, data, tmp_path):
    def quoted(line):
        return line.replace("small", "pint-sized").replace("Today", '"Today"').replace("Heute", '"Heute"')

    lines = {code: [quoted(line) for line in lines_of(corpus / f"train.{code}")] for code in ("en", "de")}
    if kind.startswith("moses"):
        moses, bpe = MosesTokenizer(MosesTokenizerConfig()), Bpe((data / "bpe.codes").read_text(encoding="utf-8"))
        told, joined = ["--tokenizer", "moses", "--bpe-codes", data / "bpe.codes"], []
        pieces = {code: [bpe.split(moses.encode(line).split()) for line in each] for code, each in lines.items()}
    else:
        text = iter(lines["en"] + lines["de"])
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=text, model_prefix=tmp_path / "sp", vocab_size=100)
        told, joined = ["--tokenizer", "none", "--sentencepiece", tmp_path / "sp.model"], ["--joined-dictionary"]
        splitter = sentencepiece.SentencePieceProcessor(str(tmp_path / "sp.model"))
        pieces = {code: splitter.encode(each, out_type=str) for code, each in lines.items()}
    for code, each in pieces.items():
        write(tmp_path / f"train.{code}", "".join(" ".join(line) + "\n" for line in each))
    prefix, own = tmp_path / "train", tmp_path / "bin"
    fairseq(
        "preprocess", "-s", "en", "-t", "de", "--trainpref", prefix, "--validpref", prefix, "--destdir", own, *joined
    )
    flags = "--arch conv_encoder_gru_fast --optimizer convnmt_muon --lr 1e-2 --lr-scheduler convnmt_budget "
    flags += "--warmup-updates 10 --max-update 250 --max-tokens 400 --disable-validation --no-epoch-checkpoints"
    fairseq("train", own, *flags.split(), *TINY_FAST, "--save-dir", tmp_path)
    convnmt("export", tmp_path / "checkpoint_last.pt", "--data", own, "--out", tmp_path / "model", "--int8", *told)
    shutil.rmtree(own)
    translator = Translator.load(tmp_path / "model")
    assert [translator.source.pieces(line) for line in lines["en"]] == pieces["en"]
    translations = translator.translate(lines["en"][:100])
    assert sum(map(str.__eq__, translations, lines["de"])) > 50
    assert any(line.startswith('"Heute", ') or line.startswith('"Heute" ') for line in translations)
