"""The rivals of the decoding benchmark are converted to CTranslate2's format in int8, and given our shortlist."""

from pathlib import Path

import numpy as np

from benchlib.rivals import DATA_RUN
from convnmt_plugin.store.model_folder import SavedModel, load_model
from convnmt_plugin.system.files import atomic_folder, write_text

# These are the sizes of student.tiny.yml in mozilla/translations.
FIREFOX_LAYERS = (6, 2)
FIREFOX_HEADS = 8
FIREFOX_WIDTH = 256
FIREFOX_FEED_FORWARD = 1536


def converted(rival: Path, ours: Path, folder: Path) -> Path:
    """Convert into `folder` the Transformer that `train_rival` left in `rival`, unless that has been done.

    Its shortlist is of its own subwords, and has the sizes of that of our run.
    """
    if folder.exists():
        return folder
    from ctranslate2.converters import FairseqConverter

    import convnmt_plugin.registry  # noqa: F401  The checkpoint names our task.
    from convnmt_plugin.training.shortlist import lexicon_for, shortlist_of

    data_run = rival / DATA_RUN
    saved, like = load_model(data_run / "model"), load_model(ours / "model").shortlist
    lexicon = lexicon_for(data_run / "data", (saved.text.source.language, saved.text.target.language))
    saved.shortlist = shortlist_of(saved, lexicon, len(like.common), like.aligned.shape[1] - 1)
    with atomic_folder(folder) as draft:
        checkpoint = str(rival / "checkpoints" / "checkpoint_best.pt")  # A benchmark made it, so it can be trusted.
        converter = FairseqConverter(checkpoint, str(data_run / "data"), unsafe_deserialization=True)
        converter.convert(str(draft), quantization="int8", force=True)
        write_text(draft / "vmap.txt", _vocabulary_map(saved))
    return folder


def firefox_shape(ours: Path, folder: Path) -> Path:
    """Write a Transformer of the sizes that Firefox ships, with random weights and the vocabulary of our run.

    Firefox's decoder has a recurrent unit in the place of self-attention, which CTranslate2 does not offer.
    """
    if folder.exists():
        return folder
    from ctranslate2.specs import TransformerSpec

    saved = load_model(ours / "model")
    chance = np.random.default_rng(0)
    width = FIREFOX_WIDTH

    def matrix(outputs: int, inputs: int) -> np.ndarray:
        return chance.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)

    def fill(block, linears: list, shapes: list[tuple[int, int]]) -> None:
        block.layer_norm.gamma = np.ones(width, np.float32)
        block.layer_norm.beta = np.zeros(width, np.float32)
        for linear, shape in zip(linears, shapes):
            linear.weight = matrix(*shape)
            linear.bias = np.zeros(shape[0], np.float32)

    spec = TransformerSpec.from_config(FIREFOX_LAYERS, FIREFOX_HEADS, pre_norm=False)
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        fill(layer.self_attention, layer.self_attention.linear, [(3 * width, width), (width, width)])
        shapes = [(FIREFOX_FEED_FORWARD, width), (width, FIREFOX_FEED_FORWARD)]
        fill(layer.ffn, [layer.ffn.linear_0, layer.ffn.linear_1], shapes)
    for layer in spec.decoder.layer:
        fill(layer.attention, layer.attention.linear, [(width, width), (2 * width, width), (width, width)])
    spec.encoder.embeddings[0].weight = matrix(len(saved.source_vocabulary), width)
    spec.decoder.embeddings.weight = matrix(len(saved.target_vocabulary), width)
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
    spec.register_source_vocabulary(saved.source_vocabulary)
    spec.register_target_vocabulary(saved.target_vocabulary)
    spec.validate()
    spec.optimize(quantization="int8")
    with atomic_folder(folder) as draft:
        spec.save(str(draft))
        write_text(draft / "vmap.txt", _vocabulary_map(saved))
    return folder


def _vocabulary_map(saved: SavedModel) -> str:
    """Write our own shortlist as CTranslate2 reads one."""
    rows = [("", saved.shortlist.common), *zip(saved.source_vocabulary, saved.shortlist.aligned)]
    return "".join(f"{word}\t{' '.join(saved.target_vocabulary[i] for i in ids)}\n" for word, ids in rows)
