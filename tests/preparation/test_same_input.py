"""Training, translating, scoring and aligning all make the same ids of a source, and a target comes back as it was."""

import pytest
from fixed_model import FRENCH
from helpers import lines_of, write

from convnmt_plugin import Translator
from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.preparation import segmentation
from convnmt_plugin.preparation.resume import staged_folder
from convnmt_plugin.preparation.segmentation import WORDS, dictionary_file, segment
from convnmt_plugin.preparation.splits import SPLITS, DataOptions, Section, SplitCounts, text_file
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.text.codec import SPECIALS, load_codecs
from convnmt_plugin.text.postprocessing import Postprocessor, joined
from convnmt_plugin.text.preprocessing import Preprocessor, Sentence

PAIRS = [
    ("Le chat dort.", "The cat sleeps."),
    ("le chien mange", "the dog eats"),
    ("LE CHAT DORT !", "THE CAT SLEEPS!"),
    ("L’élève a vu Zbigniew Oyelaran.", "The pupil saw Zbigniew Oyelaran."),
    ("Elle pe\u0300se 1,5 kg et il a %d ans.", "She weighs 1.5 kg and he is %d."),
    ("- <p>Mon <b>chien</b> est vieux.</p>", "- <p>My <b>dog</b> is old.</p>"),
    ("« Il pleut. »", "“It rains.”"),
    ("_Ouvrir le fichier…", "Open the _file…"),
    ("Mon cher ami,", "My dear friend,"),
]
TURKISH = [
    ("People wait in the city.", "İnsanlar şehirde bekliyor."),
    ("Today people wait in the light.", "Bugün insanlar ışıkta bekliyor."),
    ("Light is in the city.", "Işık şehirde."),
]


class Segmented:
    """This is what preparing makes of some pairs, which serve as every split."""

    def __init__(self, pairs, languages, tmp_path, parent=None, placeholders=True):
        options = DataOptions(Reading(*languages), [], slots=placeholders)
        with staged_folder(tmp_path / "data", "key") as stages:
            for split in SPLITS:
                for language, side in zip(languages, zip(*pairs)):
                    write(text_file(stages.draft, split, language), "".join(f"{line}\n" for line in side))
            section = Section(name="all", holds="pairs", pairs=len(pairs), repeats=1)
            account = SplitCounts(pairs_kept=len(pairs), sections=[section])
            self.text = segment(stages, options, lambda _: 50, parent, account).text
        folder = tmp_path / "data"
        self.sources, self.targets = (lines_of(folder / "subwords" / f"valid.{code}") for code in languages)
        symbols = SPECIALS + [line.split()[0] for line in lines_of(dictionary_file(folder, languages[0]))]
        self.source, self.target = load_codecs(self.text, folder / "bpe.codes", symbols, symbols)
        self.preprocessor = Preprocessor(self.text, lines_of(folder / WORDS), self.source)

    def perfect_translation(self, source, row):
        """Translate as a model would that has learned the target of one row by heart."""
        segments = self.preprocessor.preprocess(source, None, {})
        (sentence,) = (each for each in segments if isinstance(each, Sentence))
        output = self.target.text(self.target.ids(self.targets[row].split())[:-1])
        return joined(segments, iter([Postprocessor(self.text).postprocess(sentence, output)]))


def test_all_callers_give_the_model_the_same_ids(tmp_path, monkeypatch):
    translator, seen = Translator.load(FRENCH, threads=1), []
    for name in ("translate", "force"):
        method = getattr(translator.search, name)
        monkeypatch.setattr(translator.search, name, lambda ids, *more, run=method: seen.append(ids) or run(ids, *more))
    sources, targets = map(list, zip(*PAIRS))
    translator.score(sources, targets)
    translator.align(sources, targets)
    translator.translate(sources)
    scored, aligned, translated = seen[:3]
    # Fine-tuning would add these pairs' signs and words to the parent's, and so prepare for another model.
    parent = load_model(FRENCH)
    monkeypatch.setattr(type(parent.text.profile), "joined", lambda profile, later: profile)
    monkeypatch.setattr(segmentation, "MOST_WORDS", len(parent.words) // 2)
    prepared = Segmented(PAIRS, ("fr", "en"), tmp_path, parent)
    trained = [translator.source.ids(line.split()) for line in prepared.sources]
    assert translated == scored == aligned == trained
    assert prepared.targets[4].replace("@@ ", "") == "she weighs Ⓐ and he is Ⓑ ."


def test_alignments_count_raw_words_though_the_model_sees_placeholders():
    found = Translator.load(FRENCH, threads=1).align(
        "- Zbigniew Oyelaran a 1 000 chiens.", "- Zbigniew Oyelaran has 1,000 dogs."
    )
    assert found.pharaoh() == "0-0 1-1 2-2 3-3 4-4 6-5"


def test_turkish_keeps_its_two_kinds_of_i(tmp_path):
    prepared = Segmented(TURKISH, ("en", "tr"), tmp_path)
    assert [prepared.perfect_translation(source, row) for row, (source, _) in enumerate(TURKISH)] == [
        target for _, target in TURKISH
    ]
    assert prepared.perfect_translation(TURKISH[1][0].upper(), 1) == "BUGÜN İNSANLAR IŞIKTA BEKLİYOR."
    assert "\u0307" not in "".join(prepared.targets)


def test_software_strings_come_back_without_invented_spaces(tmp_path):
    pairs = [
        ("Could not open '%s'.", "»%s« konnte nicht geöffnet werden."),
        ("Show %s options (all):", "%s-Optionen (alle) zeigen:"),
        ("Call get_user_name() first.", "Zuerst get_user_name() aufrufen."),
        ("E&xit", "&Beenden"),
    ]
    prepared = Segmented(pairs, ("en", "de"), tmp_path)
    for row, (source, target) in enumerate(pairs):
        assert prepared.perfect_translation(source, row) == target


@pytest.mark.parametrize("placeholders", [True, False])
def test_a_catalan_word_stays_whole_with_and_without_placeholders(placeholders, tmp_path):
    pair = ("The man sees a film.", "L'home mira una pel·lícula d'acció.")
    assert (
        Segmented([pair], ("en", "ca"), tmp_path, placeholders=placeholders).perfect_translation(pair[0], 0) == pair[1]
    )


@pytest.mark.parametrize("languages", [("ro", "en"), ("en", "ro")])
def test_romanian_cedillas_become_commas_below(languages, tmp_path):
    texts = {"ro": ["Ţara şi oraşul ştiu.", "Țara și orașul știu."], "en": ["The land and the town know."] * 2}
    prepared = Segmented(list(zip(*map(texts.get, languages))), languages, tmp_path)
    assert len(set(prepared.sources)) == len(set(prepared.targets)) == 1
    assert set("şţŢ").isdisjoint(prepared.sources[0] + prepared.targets[0])
    inputs = {prepared.preprocessor.preprocess(line, None, {})[0].text for line in texts[languages[0]]}
    assert [" ".join(prepared.source.pieces(text)) for text in inputs] == prepared.sources[:1]
