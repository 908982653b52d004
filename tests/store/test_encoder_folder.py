"""A sentence encoder's table may be stored in four bits."""

import numpy as np
import pytest

from convnmt_plugin import ConvnmtError
from convnmt_plugin.store import four_bits
from convnmt_plugin.store.encoder_folder import PACKED_TABLE, TABLE, load_encoder, save_encoder
from convnmt_plugin.text.codec import SPECIALS


def tiny(width):
    from convnmt_plugin.toolkit import new_encoder

    return new_encoder([*SPECIALS, "a", "b"], hashed_rows=300, embed_dim=width, cnn_a_dim=4, cnn_c_dim=4)


def rounded(table):
    return np.multiply(*four_bits.unpacked(four_bits.packed(table)))


def test_four_bits_lose_a_hundredth_of_a_row_of_any_size():
    chance = np.random.default_rng(0)
    table = chance.normal(size=(700, 64)) * 10 ** chance.uniform(-4, 4, (700, 1))
    errors = np.square(rounded(table) - table).sum(1) / np.square(table).sum(1)
    assert errors.mean() < 0.012
    assert errors.max() < 0.1


@pytest.mark.torch
def test_a_packed_table_comes_back_and_its_damage_is_found(tmp_path):
    model = tiny(width=32)
    save_encoder(model, tmp_path / "model", table_in_four_bits=True)
    loaded = load_encoder(tmp_path / "model")
    assert (loaded.text, loaded.vocabulary) == (model.text, model.vocabulary)
    assert loaded.weights.keys() == model.weights.keys()
    np.testing.assert_equal(loaded.weights[TABLE], rounded(model.weights[TABLE]))
    save_encoder(loaded, tmp_path / "model", table_in_four_bits=True)
    file = tmp_path / "model" / PACKED_TABLE
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(ConvnmtError, match=f"damaged: {PACKED_TABLE}"):
        load_encoder(tmp_path / "model")


@pytest.mark.torch
def test_an_odd_width_is_refused(tmp_path):
    with pytest.raises(ConvnmtError, match="even width"):
        save_encoder(tiny(width=7), tmp_path / "model", table_in_four_bits=True)
