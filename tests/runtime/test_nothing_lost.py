"""Whatever a source holds comes through a real model, or the result warns of it."""

import random
import re
import unicodedata

import pytest
from fixed_model import FRENCH

from convnmt_plugin import Translator
from convnmt_plugin.runtime.decoding import BeamDecoder, Terminology
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text import normalization
from convnmt_plugin.text.placeholders import reference
from convnmt_plugin.text.postprocessing import Postprocessor
from convnmt_plugin.text.preprocessing import Preprocessor

SAME = [
    "n° 45821",
    *"-3 20h30 22h AB-123-CD -v --force=oui /home/zoé/notes docs/livre.md données.csv @Amélie %s %count {0}".split(),
    *[
        "60 kg",
        "n° 45821",
        "55 µm",
        "-120 €",
        "%2$<PRIu64>",
        "<%= nom %>",
        "get_user_name()",
        "2.5.1",
        "Ctrl+S",
        "6' x 9'",
    ],
]
ITEMS = {item: item for item in SAME} | {"1,250 kg": "1.250 kg", "-1 200,5": "-1,200.5", "13e": "13th"}
SENTENCES = {
    "Le chat a vu {} hier.": "cat",
    "Mon frère cherche {} dans le jardin.": "brother",
    "Le <b>chien</b> aime {} et il dort.": "dog",
    "Ma mère a dit « {} » ce matin.": "mother",
    "Le médecin (qui est vieux) a trouvé {} ici.": "doctor",
}


@pytest.fixture(scope="module")
def french():
    return Translator.load(FRENCH, threads=1)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("La température est de -3.", "The temperature is -3."),
        ("Elle pèse 1,250 kg.", "She weighs 1.250 kg."),
        ("Mon code est AB-123-CD.", "My code is AB-123-CD."),
        ("Utilisez -v pour voir.", "Use -v to see."),
        ("Ouvrez /home/zoé/notes maintenant.", "Open /home/zoé/notes now."),
        ("\x1b[32mMa sœur a acheté une voiture rouge.\x1b[0m", "\x1b[32mMy sister bought a red car.\x1b[0m"),
        ("<p>Il pleut.</p><p>Le chat dort.</p>", "<p>It's raining.</p><p>The cat is sleeping.</p>"),
        ("Il pleut.<br>Le chat dort.", "It's raining.<br>The cat is sleeping."),
        ("Il pleut.Je suis fatigué.", "It's raining. I'm tired."),
        ("il pleut. le chat dort.", "it's raining. the cat is sleeping."),
        ("Il a dit : « Il pleut. Je suis fatigué. »", "He said: \"It's raining. I'm tired.\""),
        ("Le chat dort.\til pleut.\t\t3,5", "The cat is sleeping.\tit's raining.\t\t3.5"),
        ("\t", "\t"),
        ("Il est tard !", "It's late!"),
        ("<b>Il pleut</b> : le chat dort.", "<b>It's raining</b>: the cat is sleeping."),
        ("« Où est le chat ? » demanda ma mère.", '"Where is the cat?" asked my mother.'),
        ("  -c,  --chat=NOM      le chat dort", "  -c,  --chat=NOM      the cat is sleeping"),
        ("<b>Mon chien</b> est vieux.", "<b>My dog</b> is old."),
        ("_Ouvrir le fichier", "_Open the file"),
        ("Ou&vrir\n&Aide…", "&Open\n&Help…"),
    ],
)
def test_a_line_keeps_its_items_and_its_layout(french, source, expected):
    result = french.results(source)
    assert (result.text, result.warnings) == (expected, [])


def test_every_item_sentence_and_cell_of_made_up_lines_survives(french):
    chance = random.Random(0)
    for _ in range(300):
        frames = chance.sample(list(SENTENCES), chance.randint(1, 3))
        items = [chance.sample(list(ITEMS), chance.randint(1, 3)) for _ in frames]
        sentences = [frame.format(" ou ".join(each)) for frame, each in zip(frames, items)]
        if chance.random() < 0.3:
            sentences = [sentence[0].lower() + sentence[1:] for sentence in sentences]
        source = chance.choice([" ", "", "\t", "<br>", "</p><p>", "    "]).join(sentences)
        source = chance.choice(["{}", "{}", "« {} »", "- {}", "\x1b[1m{}\x1b[0m"]).format(source)
        translation = french.translate(source)
        wanted = [ITEMS[item] for each in items for item in each] + [SENTENCES[frame] for frame in frames]
        assert all(translation.count(each) >= wanted.count(each) for each in wanted), (source, translation)
        for sign in ("\t", "<br>", "<p>", "<b>", "</b>", "(", ")", "\x1b[1m", "    "):
            assert translation.count(sign) == source.count(sign), (source, translation)
        assert translation.count('"') == 2 * source.count("«"), (source, translation)


@pytest.mark.parametrize("word", ["Paramètres", "Déconnexion", "Cordialement,", "_Facturation", "北京"])
def test_an_untranslated_copy_has_a_warning_and_a_low_score(french, word):
    result = french.results(word)
    assert result.text == word
    assert "copied untranslated" in result.warnings[0]
    assert french.alternatives(word, 1)[0].score == result.score < -5


def test_a_line_with_nothing_to_translate_has_no_warning(french):
    assert [result.warnings for result in french.results(["42", "", "https://exemple.fr", "<br/> %s"])] == [[]] * 4


def test_a_lost_negation_is_repaired_and_a_guessed_word_is_named(french):
    assert re.search(r"\bno\b|n't", french.translate("Je n'ai reçu aucun courriel de confirmation."))
    (warning,) = french.results("Je souhaite résilier mon abonnement.").warnings
    assert "résilier" in warning
    assert "Paramètres" in french.results("Paramètres du compte").warnings[0]
    assert french.results("Zbigniew est mon frère.").warnings == []


def test_glossary_terms_may_look_like_code_but_match_no_part_of_one(french):
    glossary = {"mot_de_passe": "password", "#vacances": "#holidays", "fichier .po": "catalogue", "chat": "moggy"}
    text = french.translate("Mon mot_de_passe, #vacances et le fichier .po sont sur www.chat.fr", glossary=glossary)
    assert all(term in text for term in ("password", "#holidays", "catalogue", "www.chat.fr"))


class Stubborn:
    """This search gives one output for any source, and of the source keeps only the placeholders that it is told to."""

    longest = 128
    dictionary = None

    def __init__(self, translator, output, copies):
        self._source, self._target, self._output, self._copies = translator.source, translator.target, output, copies

    def translate(self, sources, beam):
        return [self.candidates(source, 1)[0] for source in sources]

    def candidates(self, source, count):
        kept = re.findall("[Ⓐ-Ⓤ]", self._source.text(source)) if self._copies else []
        return [(self._target.ids(self._target.pieces(self._output.format(" x ".join(kept))))[:-1], -0.1)]


@pytest.mark.parametrize(
    ("source", "output", "copies", "expected", "warning"),
    [
        ("Il a 3 millions de chats.", "he has {} cats.", True, "He has 3 millions cats.", ""),
        ('Il dit "oui" ici.', "he says {} here.", True, 'He says "x" here.', ""),
        ("Il a -v ici.", "he has {}-option.", True, "He has -v option.", ""),
        ("Il a 3 chats.", "he has cats.", False, "He has 3 cats.", ""),
        ('"Viens" dit-il.', '"come here."', True, '"Come here."', "Some words"),
        ("Il ne dort pas.", "he sleeps.", True, "He sleeps.", "negation"),
        ("Le grand chien de mon frère dort dans le jardin.", "dog.", True, "Dog.", "Some words"),
        ("Le grand chien de mon frère, dort dans le jardin.", "a dog.", True, "A dog, a dog.", "Some words"),
        ("Il zorglube.", "il zorglube.", True, "Il zorglube.", "copied untranslated"),
        ("Il dort.", ".", True, "Il dort.", "copied untranslated"),
    ],
)
def test_what_a_search_keeps_losing_is_forced_split_or_warned_of(french, source, output, copies, expected, warning):
    saved = load_model(FRENCH)
    preprocessor = Preprocessor(saved.text, saved.words)
    decoder = BeamDecoder(saved, preprocessor, french.source, french.target, Stubborn(french, output, copies), 24)
    (result,) = decoder.best([source], 5, Terminology(None, {}))
    assert result.text == expected
    assert [warning in each for each in result.warnings] == [True] * bool(warning)


def test_an_older_models_tokenizer_invents_no_spaces_around_items():
    saved = load_model(FRENCH)
    (sentence,) = Preprocessor(saved.text, saved.words).preprocess('Voir "%s" et HSTS ici.', None, {})
    finished = Postprocessor(saved.text).postprocess(sentence, "siehe » Ⓐ « und Ⓑ -Optionen.")
    assert finished == "Siehe »%s« und HSTS-Optionen."


def test_the_short_way_for_plain_sentences_changes_nothing(french, shared_data):
    lines = ["Où va-t-il, Zbigniew ?", "Oui", "L'A", *read_lines(shared_data / "multi30k/val.fr.gz")][:200]
    assert french.results(lines) == french.results(lines, memory={"a memory takes": "the long way"})


def test_work_on_repeated_patterns_has_a_bound(french, monkeypatch):
    """Each of these steps once took time by the square of its input, so none may see much of it."""
    searches, sizes = [], []
    places_of, normalize = reference.places_of, unicodedata.normalize
    monkeypatch.setattr(reference, "places_of", lambda *given: searches.append(1) or places_of(*given))
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: sizes.append(len(text)) or normalize(form, text))
    assert french.score("page 1 et " * 3000, "page 2 and " * 30).subwords > 90
    assert 0 < len(searches) <= 4 * reference.MOST_SEARCHES
    marks = "a" + "\u0301\u0316" * 30_000
    assert len(normalization.composed(marks)) >= len(marks) - 1
    assert 0 < max(sizes) < 1000
    assert french.translate("।" * 30_000) == "।" * 30_000
