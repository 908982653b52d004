"""The flags that people know from fairseq's own models, through fairseq's own parser and commands in this process."""

import io
import logging
import sys

import pytest
import torch
from fairseq import checkpoint_utils, options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.logging import metrics
from fairseq_cli import generate, interactive, preprocess, train
from helpers import command, field, state_of, write

import convnmt_plugin.registry  # noqa: F401
from convnmt_plugin import ConvnmtError
from convnmt_plugin.nn.config import flag_of
from convnmt_plugin.registry.models import SCALING_KEY
from convnmt_plugin.registry.task import TaskConfig

BASE, FAST, PAPER = "conv_encoder_gru", "conv_encoder_gru_fast", "conv_encoder_gru_iwslt_de_en"
both = pytest.mark.parametrize("arch", [BASE, FAST])
pytestmark = pytest.mark.filterwarnings("ignore:(?s).*(hydra.cc)")  # pytest resets the filter that fairseq sets.
SMALL = "--encoder-embed-dim 8 --decoder-embed-dim 8 --hidden-dim 12 --encoder-layers 2"


def binarized(folder, *flags):
    chance = torch.Generator().manual_seed(0)
    for code, letters in (("x", "abcdefgh"), ("y", "efghijkl")):
        rows = [torch.randint(8, (1 + i % 9,), generator=chance) for i in range(18)]
        write(folder / f"text.{code}", "".join(" ".join(letters[i] for i in row) + "\n" for row in rows))
    write(folder / "text.align", "0-0\n" * 18)
    words = ["-s", "x", "-t", "y", "--destdir", str(folder), "--align-suffix", "align", *flags]
    words += [f"--{split}pref={folder / 'text'}" for split in ("train", "valid", "test")]
    preprocess.main(options.get_preprocessing_parser().parse_args(words))
    return folder


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    return binarized(tmp_path_factory.mktemp("joined"), "--joined-dictionary")


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    return binarized(tmp_path_factory.mktemp("apart"))


def parsed(data, arch, flags):
    words = f"{data} --arch {arch} {SMALL} --optimizer nag --lr 0.05 --max-tokens 100 --cpu --num-workers 0 {flags}"
    return options.parse_args_and_arch(options.get_training_parser(), words.split())


def built(data, arch, flags=""):
    args = parsed(data, arch, flags)
    task = tasks.setup_task(args)
    return task.build_model(args)


def trained(data, arch, folder, flags=""):
    metrics.reset()
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    train.main(parsed(data, arch, f"--max-update 1 --save-dir {folder} {flags}"))
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="module", params=[BASE, FAST])
def checkpoint(request, apart, tmp_path_factory):
    return trained(apart, request.param, tmp_path_factory.mktemp("model"), "--dropout 0.5")


def search_settings(data, path, flags):
    words = f"{data} --path {path} --beam 3 --max-len-b 6 --cpu --num-workers 0 {flags}".split()
    parser = options.get_generation_parser(interactive=True)
    return convert_namespace_to_omegaconf(options.parse_args_and_arch(parser, words))


def generated(data, path, flags=""):
    settings, output = search_settings(data, path, f"--batch-size 64 {flags}"), io.StringIO()
    generate._main(settings, output)
    return output.getvalue()


def loaded(path):
    return checkpoint_utils.load_model_ensemble([str(path)])[0][0].eval()


def logits_of(model):
    return model.eval()(torch.tensor([[5, 6, 7, 2]]), None, torch.tensor([[2, 4, 8]]))[0]


@pytest.mark.parametrize("arch", [BASE, FAST, PAPER])
def test_shared_embeddings_are_one_table_also_after_loading(arch, joined, tmp_path):
    model = loaded(trained(joined, arch, tmp_path, "--share-all-embeddings"))
    words = len(model.decoder.dictionary)
    assert [tuple(p.shape) for p in model.parameters() if p.shape[0] == words and p.dim() == 2] == [(words, 8)]


@both
def test_the_decoder_alone_can_share_its_table(arch, apart):
    decoder = built(apart, arch, "--share-decoder-input-output-embed").decoder.net
    assert decoder.output_layer().weight is decoder.T.weight


@both
def test_stock_sizes_reach_the_model_and_our_own_flags_win(arch, apart):
    model = built(apart, arch, "--cnn-c-layers 1 --decoder-out-embed-dim 8 --decoder-layers 1")
    assert model.decoder.net.output_layer().weight.size(1) == model.decoder.net.T.embedding_dim == 8
    assert (len(model.encoder.net.cnn_a.layers), len(model.encoder.net.cnn_c.layers)) == (2, 1)


@pytest.mark.parametrize(
    ("arch", "flags", "remedy"),
    [
        (BASE, "--share-all-embeddings", "--joined-dictionary"),
        (FAST, "--share-all-embeddings", "--joined-dictionary"),
        (BASE, "--decoder-embed-dim 16", "only --embed-dim"),
        (BASE, "--share-decoder-input-output-embed --output-dim 5", "--output-dim 8"),
        (FAST, "--decoder-layers 2", "--arch conv_encoder_gru"),
        (FAST, "--decoder-out-embed-dim 5", "leave out"),
        (BASE, "--encoder-embed-path absent", "Cannot read"),
    ],
)
def test_what_cannot_be_had_is_refused_with_a_remedy(arch, flags, remedy, apart):
    with pytest.raises(ConvnmtError, match=remedy):
        built(apart, arch, flags)


@both
@pytest.mark.parametrize("start", ["2 8\n", "", "\ufeff"], ids=["word2vec", "glove", "bom"])
def test_word_vectors_fill_their_own_side(arch, start, apart, tmp_path):
    vectors = write(tmp_path / "vectors", f"{start}e{' 0.5' * 8} \r\nnew\u00a0word{' 1' * 8}\n")
    for side in ("encoder", "decoder"):
        model = built(apart, arch, f"--{side}-embed-path {vectors}")
        for name, table in model.named_modules():
            if name.endswith((".W", ".T")):
                filled = table.weight.eq(0.5).all(1).nonzero().flatten().tolist()
                assert filled == ([getattr(model, side).dictionary.index("e")] if name.startswith(side) else [])


@pytest.mark.parametrize(
    ("text", "cause"), [("e 1 2\n", "line 1.*2 numbers"), ("e" + " nan" * 8, "NaN"), ("z" + " 1" * 8, "no word")]
)
def test_unusable_word_vectors_are_refused(text, cause, apart, tmp_path):
    with pytest.raises(ConvnmtError, match=cause):
        built(apart, BASE, f"--decoder-embed-path {write(tmp_path / 'vectors', text)}")


def test_a_checkpoint_loads_without_its_word_vectors(apart, tmp_path):
    vectors = write(tmp_path / "vectors", "e" + " 9" * 8)
    path = trained(apart, BASE, tmp_path, f"--decoder-embed-path {vectors}")
    vectors.unlink()
    decoder = loaded(path).decoder
    assert decoder.net.T.weight[decoder.dictionary.index("e")].min() > 8


def test_retained_dropout_changes_the_scores(checkpoint, apart):
    assert field(generated(apart, checkpoint, "--retain-dropout"), "P") != field(generated(apart, checkpoint), "P")


def test_a_prefix_is_kept(checkpoint, apart):
    output = generated(apart, checkpoint, "--task convnmt_translation --word-penalty -1 --prefix-size 2")
    for found, reference in zip(field(output, "H"), field(output, "T"), strict=True):
        assert found.split()[:2] == reference.split()[:2]


def test_constraints_are_met(checkpoint, apart, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a b c\tk l\n"))
    interactive.main(search_settings(apart, checkpoint, "--task convnmt_translation --constraints --max-len-b 12"))
    assert "k l" in field(capsys.readouterr().out, "H")[0]


@pytest.mark.parametrize(
    "flags",
    [
        "--sampling --sampling-topk 3",
        "--diversity-rate 0.5",
        "--diverse-beam-groups 3",
        "--match-source-len --max-len-b 12",
        "--print-alignment soft",
    ],
)
def test_each_of_fairseqs_searches_translates_every_sentence(flags, checkpoint, apart):
    output = generated(apart, checkpoint, f"--task convnmt_translation {flags}")
    assert len(field(output, "A" if "alignment" in flags else "H")) == 18


@both
def test_a_length_limit_of_training_stays_with_the_checkpoint(arch, apart, tmp_path):
    path = trained(apart, arch, tmp_path, "--max-target-positions 5 --skip-invalid-size-inputs-valid-test")
    with pytest.raises(Exception, match="--skip-invalid-size-inputs-valid-test"):
        generated(apart, path)
    assert len(field(generated(apart, path, "--skip-invalid-size-inputs-valid-test"), "H")) == 8


@both
def test_given_alignments_train_the_attention(arch, apart, tmp_path):
    flags = "--criterion label_smoothed_cross_entropy_with_alignment --load-alignments --dropout 0 --alignment-lambda"
    without, guided = (state_of(trained(apart, arch, tmp_path / n, f"{flags} {n}"))["model"] for n in ("0", "99"))
    assert (without["decoder.net.W_d.bias"] - guided["decoder.net.W_d.bias"]).abs().max() > 1e-6


@pytest.mark.parametrize("arch", [BASE, PAPER])
@pytest.mark.parametrize(
    ("flags", "scaling"),
    [
        ("--optimizer sgd", "gradient"),
        ("--optimizer nag", "gradient"),
        ("--optimizer adam", "stored"),
        ("--optimizer adafactor", "stored"),
        ("--optimizer convnmt_muon", "stored"),
        ("--optimizer adam --conv-scaling gradient", "gradient"),
    ],
)
def test_the_scaling_follows_the_optimiser_unless_it_is_given(arch, flags, scaling, apart):
    assert parsed(apart, arch, flags).conv_scaling == scaling


@pytest.mark.parametrize(("arch", "first", "second"), [(BASE, "sgd", "adam"), (PAPER, "adam", "sgd")])
def test_fine_tuning_with_another_optimiser_starts_from_the_same_function(arch, first, second, apart, tmp_path):
    flags = "--initial-range 0.5" + (" --cnn-a-dim 12" if arch == PAPER else "")
    parent = trained(apart, arch, tmp_path / "parent", f"{flags} --optimizer {first}")
    child = trained(apart, arch, tmp_path, f"{flags} --optimizer {second} --lr 1e-20 --finetune-from-model {parent}")
    assert state_of(parent)["model"][SCALING_KEY] != state_of(child)["model"][SCALING_KEY]
    torch.testing.assert_close(logits_of(loaded(child)), logits_of(loaded(parent)))


@pytest.mark.parametrize(
    ("arch", "optimizer", "scaling", "given"),
    [(PAPER, "adam", "gradient", ""), (BASE, "sgd", "stored", ""), (PAPER, "adam", "stored", "--conv-scaling stored")],
)
def test_a_checkpoint_that_does_not_state_its_scaling_loads_and_resumes(
    arch, optimizer, scaling, given, apart, tmp_path
):
    """Release 0.1.0 wrote such checkpoints, and took the scaling from the preset whatever the optimiser was."""
    flags = f"--initial-range 0.5 --cnn-a-dim 12 --optimizer {optimizer} --lr 1e-20"
    path = trained(apart, arch, tmp_path, f"{flags} --conv-scaling {scaling}")
    expected, state = logits_of(loaded(path)), torch.load(path, weights_only=False)
    del state["model"][SCALING_KEY]
    torch.save(state, path)
    assert torch.equal(logits_of(loaded(path)), expected)
    trained(apart, arch, tmp_path, f"{flags} {given} --max-update 2")
    assert state_of(path)["optimizer_history"][-1]["num_updates"] == 2
    torch.testing.assert_close(logits_of(loaded(path)), expected)


@pytest.mark.parametrize(("scaling", "warnings"), [("", 0), ("--conv-scaling gradient", 1)])
def test_adam_saturates_the_towers_only_if_told_to_and_the_log_then_says_so(scaling, warnings, apart, tmp_path, caplog):
    flags = "--cnn-a-dim 128 --encoder-layers 3 --optimizer adam --lr 2e-2 --max-tokens 200 --max-update 52"
    with caplog.at_level(logging.WARNING):
        trained(apart, PAPER, tmp_path, f"{flags} --disable-validation --no-save {scaling}")
    assert caplog.text.count("are saturated") == warnings


def test_help_lists_the_architectures_flags():
    words = ["--user-dir", "convnmt_plugin", "--arch", FAST, "--optimizer", "convnmt_muon", "--help"]
    text = command("fairseq-train", *words).stdout
    assert "--readout-dim" in text
    assert "--muon-momentum" in text


def test_training_without_user_dir_says_to_add_it(apart):
    told = command("fairseq-train", apart, "--arch", BASE, fails=True).stderr
    assert told.endswith(f"invalid choice: '{BASE}'. Add --user-dir convnmt_plugin.\n")
    assert "usage:" not in told


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        *((f"{flag_of(name)}=1", "Add --task convnmt_translation") for name in TaskConfig.__annotations__),
        ("--decoder-hidden-size 32", "take --hidden-dim"),
        ("--encoder-bidirectional", "take --encoder-type bilstm"),
    ],
)
def test_a_flag_of_another_task_or_model_is_refused_with_a_remedy(flags, remedy, apart, capsys):
    with pytest.raises(SystemExit):
        parsed(apart, BASE, flags)
    assert remedy in capsys.readouterr().err


def test_generating_without_user_dir_says_to_add_it(apart, tmp_path):
    path = trained(apart, BASE, tmp_path, "--task convnmt_translation")
    result = command("fairseq-generate", apart, "--path", path, "--cpu", fails=True)
    assert "add --user-dir convnmt_plugin" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
