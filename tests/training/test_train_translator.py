"""These tests check what convnmt train leaves, and how it resumes, fine-tunes and distils."""

import json
import re
import shutil
from itertools import product

import lxml.html
import pytest
from helpers import TINY_BASE, TINY_FAST, command, convnmt, lines_of, state_of, write

from convnmt_plugin import Translator
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.training.export import export
from convnmt_plugin.training.progress import add_note, extent_of, read_notes, recent_note

QUICK = [*TINY_FAST, "--lr", "1e-2", "--warmup-updates", 10, "--max-tokens", 300]


def flags(source, target, out):
    return ["train", "--src", source.suffix[1:], "--tgt", target.suffix[1:], "--train", source, target, "--out", out]


def test_what_a_run_prints_and_leaves(run):
    printed = run.with_suffix(".out").read_text(encoding="utf-8")
    assert float(re.search(r"Validation: BLEU ([\d.]+)", printed)[1]) > 80
    assert printed.count("translation: ") == 3
    epochs = float(re.search(r"and 300 updates, on ([\d.]+) passes over the", printed)[1])
    position = state_of(run / "checkpoints/checkpoint_last.pt")["extra_state"]["train_iterator"]
    assert position["epoch"] - 1 <= epochs <= position["epoch"]
    for folder in (run, run / "data"):
        assert f"$ {lines_of(folder / 'commands.sh')[-1]}\n" in printed
    assert {path.suffix for path in (run / "model").iterdir()} == {".json", ".safetensors", ".codes", ".md"}


def test_the_saved_commands_run_in_a_moved_folder(run, tmp_path):
    moved = shutil.copytree(run, tmp_path / "moved")
    before = (moved / "data/train.en-de.de.bin").read_bytes()
    (moved / "data/train.en-de.de.bin").unlink()
    command("sh", moved / "data/commands.sh")
    assert (moved / "data/train.en-de.de.bin").read_bytes() == before
    assert "@ 300 updates" in command("sh", moved / "commands.sh").stdout


def test_a_killed_run_resumes_with_what_is_left_and_finishes_its_decay(corpus, tmp_path):
    out = tmp_path / "run"
    words = [*flags(corpus / "train.en", corpus / "train.de", out), "--float32", "--", *QUICK, "--max-update", 60]
    hook = """
import os, signal, time, torch
def save(*words, real=torch.save, **options):
    if os.environ.get("CUT_OFF") and os.path.exists("checkpoints/checkpoint_last.pt"):
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(3000)
    real(*words, **options)
torch.save = save
"""
    write(tmp_path / "hook/__init__.py", hook)  # It kills convnmt when the second checkpoint is due.
    words += ["--user-dir", tmp_path / "hook"]
    assert convnmt(*words, fails=True, CUT_OFF="1").returncode == -9
    assert "Resuming" in convnmt(*words).stderr
    assert re.search(r"Loaded checkpoint.*@ 6 updates", (out / "train.log").read_text())
    notes, last = read_notes(out), state_of(out / "checkpoints/checkpoint_last.pt")
    assert [note["seconds"] for note in notes] == sorted(note["seconds"] for note in notes)
    assert notes[-1]["spent"] == 1
    assert last["last_optimizer_state"]["param_groups"][0]["lr"] == 0


def test_a_corpus_of_two_pairs_is_refused_before_training(tmp_path):
    table = write(tmp_path / "t.tsv", "en\tde\nThe dog runs.\tDer Hund läuft.\nA cat sleeps.\tEine Katze schläft.\n")
    said = convnmt(
        "train", "--src", "en", "--tgt", "de", "--train", table, "--out", tmp_path / "run", fails=True
    ).stderr
    assert "Too few pairs are left to train on: 1." in said


def test_a_wrong_fairseq_flag_is_named(corpus, tmp_path):
    words = [*flags(corpus / "test.en", corpus / "test.de", tmp_path / "run"), "--", "--kernel-size", 2]
    assert "--kernel-size must be odd" in convnmt(*words, fails=True).stderr


def test_fine_tuning_learns_new_characters_and_keeps_the_rest(model, corpus, tmp_path):
    english, german = (lines_of(corpus / f"train.{code}")[:400] for code in ("en", "de"))
    source = write(tmp_path / "new.en", "\n".join(english))
    target = write(tmp_path / "new.de", "\n".join(line.replace(".", "!").replace("Hund", "Ħund") for line in german))
    words = [
        *flags(source, target, tmp_path / "run"),
        "--from",
        model,
        "--",
        *QUICK[len(TINY_FAST) :],
        "--max-update",
        100,
    ]
    before, after = map(float, re.findall(r"Validation.*: BLEU ([\d.]+)", convnmt(*words).stdout))
    assert 40 < before < after - 10
    old, new = load_model(model), load_model(tmp_path / "run/model")
    assert new.target_vocabulary[: len(old.target_vocabulary)] == old.target_vocabulary
    assert Translator.load(tmp_path / "run/model").translate("The dog sees the cat.") == "Der Ħund sieht die Katze!"


def test_the_bundled_model_learns_new_words_keeps_the_rest_and_scores_each_set_before_and_after(tmp_path):
    def table(name, pattern, numbers):
        return write(tmp_path / name, "fr\ten\n" + "".join(pattern.format(i) for i in numbers))

    hound = "Le chien a {0} ans.\tThe hound is {0}.\n"
    words = ["train", "--src", "fr", "--tgt", "en", "--train", table("t.tsv", hound, range(60)), "--from", "bundled"]
    words += ["--valid", table("dogs.tsv", hound, range(60, 70))]
    words += ["--valid", table("books.tsv", "Il y a {0} livres ici.\tThere are {0} books here.\n", range(20, 25))]
    flags = ["--max-update", 30, "--warmup-updates", 2, "--max-tokens", 100, "--lr", "3e-3"]
    result = convnmt(*words, "--out", tmp_path / "run", "--", *flags)
    assert "Rehearsing" in result.stderr
    assert Translator.load(tmp_path / "run/model").translate("Le chien a 1234 ans.") == "The hound is 1234."
    scores = json.loads((tmp_path / "run/scores.json").read_bytes())
    assert scores["valid dogs.tsv BLEU before"] < 50 < 90 < scores["valid dogs.tsv BLEU"]
    assert min(scores["valid books.tsv BLEU before"], scores["valid books.tsv BLEU"]) > 90
    assert scores["general BLEU"] > 0.8 * scores["general BLEU before"] > 30
    assert f"General text before fine-tuning: BLEU {scores['general BLEU before']:.2f}" in result.stdout
    card = (tmp_path / "run/model/README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("60 training examples, from t.tsv", f"{scores['general BLEU']:.2f}"))
    export([tmp_path / "run/checkpoints/checkpoint_best.pt"], tmp_path / "run/data", tmp_path / "exported")
    assert "rain" in Translator.load(tmp_path / "exported").translate("Il pleut.")
    for text in (card, (tmp_path / "exported/README.md").read_text(encoding="utf-8")):
        assert all(fact in text for fact in ("| Parent | fr-en (bundled) |", "Tatoeba"))
        assert str(tmp_path) not in text


def test_fine_tuning_that_does_harm_leaves_the_parent(model, corpus, tmp_path):
    words = [*flags(corpus / "train.en", corpus / "train.de", tmp_path / "run"), "--from", model]
    said = convnmt(*words, "--", "--max-update", 3, "--warmup-updates", 1, "--lr", 1).stderr
    assert "the one of --from, unchanged" in said
    assert (tmp_path / "run/model/model.safetensors").read_bytes() == (model / "model.safetensors").read_bytes()


def test_a_parent_of_another_direction_is_relabelled_and_such_a_teacher_refused(model, corpus, tmp_path):
    words = flags(corpus / "test.de", corpus / "test.en", tmp_path / "run")
    assert "translates en to de, and this run is de to en" in convnmt(*words, "--teacher", model, fails=True).stderr
    convnmt(*words, "--from", model, "--", "--max-update", 2)
    assert Translator.load(tmp_path / "run/model").languages == ("de", "en")


def test_a_diverged_run_stops_with_advice_that_works_in_its_folder(corpus, tmp_path):
    words = [*flags(corpus / "test.en", corpus / "test.de", tmp_path / "run"), "--", *QUICK, "--max-update", 100]
    assert "above an untrained model's" in convnmt(*words, "--lr", 3, fails=True).stderr
    assert not (tmp_path / "run/model").exists()
    assert read_notes(tmp_path / "run")[-1]["updates"] < 100
    convnmt(*words, "--lr-scheduler", "inverse_sqrt", "--lr", "1e-2", RANK="1")
    assert read_notes(tmp_path / "run")[-1]["updates"] == 100
    assert (tmp_path / "run/failed.1/checkpoint_last.pt").exists()


def test_a_student_learns_from_the_teacher_and_is_scored_on_references(model, corpus, tmp_path):
    target = write(tmp_path / "odd.de", "".join(f"Das ist der Satz {i}.\n" for i in range(40)))
    words = [*flags(corpus / "test.en", target, tmp_path / "run"), "--teacher", model]
    convnmt(*words, "--arch", "conv_encoder_gru", "--", *TINY_BASE[2:], "--max-update", 2)
    text = tmp_path / "run/data/text"
    assert lines_of(text / "train.de") == Translator.load(model).translate(lines_of(text / "train.en"))
    assert all(line.startswith("Das ist") for line in lines_of(text / "valid.de"))


def test_text_without_spaces_comes_back_without_and_stays_text_in_the_report(tmp_path):
    marked = "<script>x</script>"
    words = ["我:ฉัน 你:คุณ 他:เขา 她:เธอ", "吃:กิน 看:ดู 买:ซื้อ 卖:ขาย", "鱼:ปลา 米:ข้าว 书:หนังสือ 茶:ชา"]
    choices = product(*([entry.split(":") for entry in each.split()] for each in words))
    pairs = [(f"{a}{b}，{c}。", f"{x}{y} {marked}{z}") for (a, x), (b, y), (c, z) in choices]
    corpus = write(tmp_path / "<b>.jsonl", "".join(json.dumps({"th": th, "zh": zh}) + "\n" for zh, th in pairs))
    words = ["train", "--src", "zh", "--tgt", "th", "--train", corpus, "--valid", corpus, "--keep-overlap"]
    convnmt(*words, "--out", tmp_path / "run", "--", *QUICK, "--max-update", 150)
    translations = Translator.load(tmp_path / "run/model").translate([source for source, _ in pairs])
    assert sum(mine == pair[1] for mine, pair in zip(translations, pairs)) > 0.8 * len(pairs)
    page = lxml.html.parse(str(tmp_path / "run/report.html")).getroot()
    assert marked in page.text_content()
    assert not page.xpath("//script | //b | //link")
    assert [link[:5] for _, _, link, _ in page.iterlinks()] == ["data:"]
    assert len(page.xpath("//h2")) == 7


def test_the_progress_bar_follows_the_trend_and_not_the_last_batch(tmp_path):
    assert recent_note(tmp_path) is None
    for update in range(1, 201):
        loss = (9 if update <= 100 else 3) + update % 2 * 2
        clock = {"seconds": update, "spent": update / 400, "updates": update}
        add_note(tmp_path, {**clock, "loss": loss, "tokens_per_second": 1000 * loss})
    add_note(tmp_path, {**clock, "valid_loss": 7})
    shown = recent_note(tmp_path)
    assert shown["spent"] == 0.5
    assert (shown["loss"], shown["tokens_per_second"]) == pytest.approx((4, 4000), rel=0.02)


def test_a_short_run_says_what_share_of_the_pairs_it_saw():
    note = {"seconds": 86.2, "updates": 847, "valid_loss": 5}
    assert "about 23% of the 129,000 kept pairs" in extent_of([{**note, "epochs": 0.2254}], 129_000)
    assert extent_of([note], 129_000) is None
