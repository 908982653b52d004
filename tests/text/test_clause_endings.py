"""A long sentence that is translated in clauses gets no full stop between them."""

from dataclasses import replace

import pytest
from fixed_model import FRENCH

from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.text.postprocessing import Postprocessor, joined
from convnmt_plugin.text.preprocessing import Preprocessor, Sentence


@pytest.mark.parametrize("full_stops", [False, True])
@pytest.mark.parametrize("pause", [",", ";", ""])
def test_a_model_that_ends_each_clause_in_a_stop_still_gives_one_sentence(pause, full_stops):
    model = load_model(FRENCH)
    settings = replace(model.text, profile=replace(model.text.profile, longest=40, full_stops=full_stops))
    source = f"Le chat dort dans la maison{pause} et le chien mange dans le jardin."
    segments = Preprocessor(settings, model.words).preprocess(source, None, {})
    clauses = [each for each in segments if isinstance(each, Sentence)]
    outputs = (Postprocessor(settings).postprocess(clause, "it sleeps.") for clause in clauses)
    assert joined(segments, outputs) == f"It sleeps{pause} it sleeps."
