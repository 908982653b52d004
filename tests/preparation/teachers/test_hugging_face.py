"""Marian and T5 translators from Hugging Face serve as teachers, by folder or by name, and none of their code runs."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest
import sentencepiece
import torch
from helpers import write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.preparation.teachers.teacher import Teacher, identity_of

LEARNED = {
    ">>fra<< the dog sleeps": "le chien dort",
    ">>fra<< the cat eats": "le chat mange",
    ">>spa<< the dog sleeps": "el perro duerme",
    ">>fra<< snow": "la ☃",
}
UPDATES = 400


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    """A real Marian folder of two target languages, with a tiny model that has learned a few pairs by heart."""
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    folder = tmp_path_factory.mktemp("marian")
    texts = [text.partition("<< ")[2] for text in LEARNED] + list(LEARNED.values())[:-1]
    subwords = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=subwords, model_type="char", minloglevel=2
    )
    spm = str(write(folder / "both.spm", subwords.getvalue()))
    pieces = ["</s>", "<unk>", ">>fra<<", ">>spa<<", "▁", *sorted(set("".join(texts)) - {" "}), "<pad>"]
    vocabulary = write(folder / "vocab.json", json.dumps({piece: i for i, piece in enumerate(pieces)}))
    tokenizer = MarianTokenizer(spm, spm, str(vocabulary), source_lang="en", target_lang="roa")
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = MarianConfig(
        vocab_size=len(pieces),
        d_model=32,
        dropout=0.1,  # The margins then outlast int8, which each CPU rounds in its own way.
        scale_embedding=True,
        pad_token_id=len(pieces) - 1,
        decoder_start_token_id=len(pieces) - 1,
        eos_token_id=0,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )
    model = MarianMTModel(config)
    batch = tokenizer(list(LEARNED), text_target=list(LEARNED.values()), padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == config.pad_token_id] = -100
    optimizer = torch.optim.Adam([each for each in model.parameters() if each.requires_grad], 1e-2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, UPDATES)
    for _ in range(UPDATES):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
        schedule.step()
        model.get_input_embeddings().weight.data[-1] = 0  # Marian starts to decode from zeros.
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_a_marian_folder_translates_into_the_asked_language(marian, tmp_path):
    french, spanish = (Teacher(marian, "--teacher", ("en", code), tmp_path) for code in ("fr", "es"))
    too_long = "dog " * 200
    assert french.translations(["the dog sleeps", "the cat eats", "snow", too_long]) == {
        "the dog sleeps": "le chien dort",
        "the cat eats": "le chat mange",
        "snow": "",  # It cannot write the snowman.
        too_long: "",
    }
    assert spanish.translations(["the dog sleeps"]) == {"the dog sleeps": "el perro duerme"}


def test_a_translator_of_other_languages_is_refused(marian, tmp_path):
    with pytest.raises(ConvnmtError, match="does not translate into de"):
        Teacher(marian, "--teacher", ("en", "de"), tmp_path)
    with pytest.raises(ConvnmtError, match="translates en to fr, and this run is de to fr"):
        Teacher(marian, "--teacher", ("de", "fr"), tmp_path)
    with pytest.raises(ConvnmtError, match=r"translates .*en to fr.*, and not fr to en"):
        Teacher(Path("google-t5/t5-small"), "--teacher", ("fr", "en"), tmp_path)


@pytest.mark.parametrize("kind", ["marian", "of_its_own"])
def test_code_in_a_models_folder_is_never_run(kind, marian, tmp_path):
    folder = shutil.copytree(marian, tmp_path / "model")
    write(folder / "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model", "AutoTokenizer": ["own.Words", None]}
    for name in ("config.json", "tokenizer_config.json"):
        record = json.loads((folder / name).read_bytes()) | {"auto_map": classes, "model_type": kind}
        write(folder / name, json.dumps(record))
    assert identity_of(folder, "--teacher") != identity_of(marian, "--teacher")
    if kind == "marian":
        assert Teacher(folder, "--teacher", ("en", "fr"), tmp_path).translations(["the cat eats"])["the cat eats"]
    else:
        with pytest.raises(ConvnmtError, match="no Marian or T5 translator"):
            Teacher(folder, "--teacher", ("en", "fr"), tmp_path)
    assert not (tmp_path / "ran").exists()


def test_damaged_weights_and_a_missing_extra_are_named(marian, tmp_path, monkeypatch):
    folder = shutil.copytree(marian, tmp_path / "model")
    write(folder / "model.safetensors", b"cut short")
    with pytest.raises(ConvnmtError, match="no Hugging Face translator that opens"):
        Teacher(folder, "--teacher", ("en", "fr"), tmp_path / "labels").translations(["the dog sleeps"])
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(ConvnmtError, match="pip install ctranslate2"):
        Teacher(marian, "--teacher", ("en", "fr"), tmp_path)
