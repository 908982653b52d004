"""A .po file's empty entries are filled so that gettext accepts them, and the rest of it stays."""

import gzip
import random
import re
import shutil
import tarfile

import polib
import pytest
from fixed_model import FRENCH
from helpers import command, convnmt, write

from convnmt_plugin import ConvnmtError, Translator

TRANSLATE = ["translate", "--model", FRENCH, "--threads", 1]
PO = r"""# A comment   with odd spacing
msgid ""
msgstr ""
"Project-Id-Version: x\n"
"PO-Revision-Date: 2026-01-01 00:00+0000\n"
"Last-Translator: x\n"
"Language-Team: x\n"
"Language: en\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
msgid "Déjà fait"
msgstr "Already "
    "done"

#, c-format
#| msgid "old"
msgid "J'ai %d chien.\n"
msgid_plural "J'ai %d chiens.\n"
msgstr[0] ""
msgstr[1] ""

#~ msgid "vieux"
#~ msgstr ""
msgctxt "menu"
msgid ""
"Il a dit \"%s\" "
"à <b>Tom</b>."
msgstr ""

msgid "{n, plural, one {# chat} other {# chats}}"
msgstr ""
"""
HEADER = 'msgid ""\nmsgstr "Language: en\\nContent-Type: text/plain; charset=UTF-8\\n{}\\n"\n\n'
RUSSIAN = "Plural-Forms: nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;"
# One message for each of gettext's format flags, with directives that must not change places or run into a word.
FORMATS = {
    "awk": "il a %s et %5.2f ici",
    "boost": "il a %1% et %|2$5| ici",
    "c": "il a % d et %-*s puis %'d%% de %<PRIu64>ko",
    "possible-c": 'il a %lld et ~%s puis <a href="%s">%zu ici</a>',
    "csharp": "il a {0,-5} et {1:N2} puis {{ici}}",
    "elisp": "il a %S et %d ici",
    "gcc-internal": "il a %qE et %<mot%> puis %+D ici",
    "gfc-internal": "il a %C et %d ici",
    "java": "il n''a {0} et '{'pas'}' de {1,date,long} ici",
    "java-printf": "il a %1$tY et %2$,d ici%n",
    "javascript": "il a %j et %d ici",
    "kde": "il a %1 et %2 ici",
    "librep": "il a %S et %d ici",
    "lisp": "il a ~A et ~5,'0D puis~%ici",
    "lua": "il a %q et %d ici",
    "objc": "il a %@ et %lu ici",
    "object-pascal": "il a %0:s et %1:-5d ici",
    "perl": "il a %vd et %s ici",
    "perl-brace": "il a {nom} et {n} ici",
    "php": "il a %'010d et %s ici",
    "python": "il a %(le nom)s et %(n) d ici",
    "python-brace": "il a {nom.x[0]:>{n}} et {0} ici",
    "qt": "il a %L1 et %2 ici",
    "qt-plural": "il a %Ln ici",
    "ruby": "il a %<n>d et %{nom} ici",
    "scheme": "il a ~a et ~d ici",
    "sh": "il a $nom et ${n}x ici",
    "smalltalk": "il a %1 et %2 ici",
    "tcl": "il a %s et %d ici",
    "ycp": "il a %1 et %2 ici",
}
pytestmark = pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext's msgfmt is not installed")


def checked(document, folder):
    """Give the entries of a catalogue that msgfmt accepts, both with and without the fuzzy ones."""
    path = write(folder / "checked.po", document.content)
    for flags in (["--check"], ["--check", "--use-fuzzy"]):
        command("msgfmt", *flags, "-o", folder / "mo", path)
    return polib.pofile(str(path))


def catalogue(*entries, header=""):
    return HEADER.format(header) + "\n".join(map(str, entries))


def backwards(text):
    return " ".join(reversed(text.split()))


def test_empty_entries_are_filled_and_the_others_keep_their_bytes(french, tmp_path):
    document = french.translate_document(write(tmp_path / "a.po", PO.replace("\n", "\r\n").encode("utf-16")))
    done, plural, _, quoted, icu = checked(document, tmp_path)
    assert [entry.fuzzy for entry in (done, plural, quoted, icu)] == [False, True, True, True]
    assert plural.msgstr_plural == {0: "I have %d dog.\n", 1: "I have %d dogs.\n"}
    assert re.fullmatch(r'He .*"%s".* <b>Tom</b>.*', quoted.msgstr)
    assert re.fullmatch(r"\{n, plural, one \{# cat.*\} other \{# cats\}\}", icu.msgstr)
    assert PO[PO.index("#: a.c") : PO.index("#, c-")].replace("\n", "\r\n").encode() in document.content
    assert b"\n" not in document.content.replace(b"\r\n", b"")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accelerators.po", ["&Close the window", "_Open the door"]),
        ("entries.po", ["I don't think he'll\ncome tonight.\n", "", "Rain today.", "It's raining."]),
        ("trailing-space.po", ["It's raining:\n "]),
    ],
)
def test_sample_entries_get_their_translations(name, expected, french, cases, tmp_path):
    assert [entry.msgstr for entry in checked(french.translate_document(cases / name), tmp_path)] == expected


def test_every_placeholder_of_the_samples_stays_whole(french, translated, cases, tmp_path):
    entries = checked(french.translate_document(cases / "placeholders.po"), tmp_path)
    codes = ["%count", "%name", "%<count>d", "% d", "<%= nom %>", "$prénom", "{nom:{largeur}}", "%#@livres@"]
    assert [code for code, entry in zip(codes, entries) if code in entry.msgstr != entry.msgid] == codes
    entries = checked(translated("a.po", (cases / "priu64.po").read_bytes(), languages=("en", "de")), tmp_path)
    assert entries[0].msgstr == "WROTE THE FILE %1$s (SIZE: %2$<PRIu64>)"
    escapes = french.translate_document(cases / "escapes.po").text
    assert r'msgstr "\033[1mThe door is open.\033[0m"' in escapes
    assert r'msgstr "The door is open.\a"' in escapes


def test_java_gets_its_apostrophes_doubled(french, cases, tmp_path):
    entries = checked(french.translate_document(cases / "java-apostrophe.po"), tmp_path)
    assert entries[0].msgstr == "I don''t know {0}."
    assert "''{0}''" in entries[2].msgstr


def test_only_the_empty_form_of_a_plural_is_filled(french, cases, tmp_path):
    (entry,) = checked(french.translate_document(cases / "half-plural.po"), tmp_path)
    assert (entry.msgstr_plural, entry.fuzzy) == ({0: "There is %d cat.", 1: "There are %d cats."}, True)


def test_a_template_gets_its_language_and_plural_forms(translated, cases, tmp_path):
    entries = checked(translated("a.pot", (cases / "template.pot").read_bytes(), languages=("fr", "pl")), tmp_path)
    assert entries.metadata["Language"] == "pl"
    assert entries[2].msgstr_plural == {0: "UN CHAT", 1: "%d CHATS", 2: "%d CHATS"}


@pytest.mark.parametrize(
    ("rule", "flag", "forms"),
    [
        ("Plural-Forms: nplurals=1; plural=0;", "c", "p"),
        ("Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", "c", "psp"),
        ("", "c", "sp"),
        ("", "python", "pp"),
        (RUSSIAN, "c", "ppp"),
    ],
)
def test_a_singular_without_the_number_serves_only_where_it_can(rule, flag, forms, translated, tmp_path):
    entry = polib.POEntry(msgid="s", msgid_plural="p %d", msgstr_plural={0: ""}, flags=[f"{flag}-format"])
    (filled,) = checked(translated("a.po", catalogue(entry, header=rule), str), tmp_path)
    assert "".join(text[0] for text in filled.msgstr_plural.values()) == forms


def test_every_format_flag_is_filled(translated, tmp_path):
    entries = [polib.POEntry(msgctxt=flag, msgid=text, flags=[f"{flag}-format"]) for flag, text in FORMATS.items()]
    filled = checked(translated("a.po", catalogue(*entries)), tmp_path)
    assert [entry.msgctxt for entry in filled if not entry.msgstr.startswith("IL ")] == []


def test_whatever_the_model_writes_msgfmt_accepts_the_file(translated, tmp_path):
    draw = random.Random(0)

    def spoiled(text):
        words = text.split()
        draw.shuffle(words)
        words.insert(draw.randrange(len(words)), draw.choice([*"%{}'$~\\\"\n|5", "%s", "{0}", "$x", "''"] + [""] * 30))
        return draw.choice(["", " ", " "]).join(words[draw.random() < 0.1 :])

    entries = [
        polib.POEntry(msgctxt=f"{flag}{copy}", msgid=f"{text} {'a' * copy}\n", flags=[f"{flag}-format"])
        for flag, text in FORMATS.items()
        for copy in range(1, 31)
    ]
    document = translated("a.po", catalogue(*entries), spoiled)
    assert len(checked(document, tmp_path).fuzzy_entries()) == document.translated > 150
    assert document.translated + len(document.left_empty) == len(entries)


def test_placeholders_that_change_places_are_numbered_or_else_listed(translated, tmp_path):
    texts = [("%s a %d", "c-format"), ("%s b %d", "python-format"), ("{} c {}", "x"), ("{x} d %(y)s", "x")]
    document = translated("a.po", catalogue(*(polib.POEntry(msgid=t, flags=[f]) for t, f in texts)), backwards)
    assert [entry.msgstr for entry in checked(document, tmp_path)] == ["%2$d a %1$s", "", "", "%(y)s d {x}"]
    assert document.left_empty[0] == "a.po:9: its placeholders changed places, and are filled by position: '%s b %d'"


def test_rows_of_a_help_text_are_not_joined(asked):
    text = "Options du programme\n  -a, --all   montre tous les fichiers du\n       dossier\n  -b   rien\nnom : %s\n"
    assert asked("a.po", catalogue(polib.POEntry(msgid=text)))[:4] == [
        "Options du programme",
        "-a, --all   montre tous les fichiers du dossier",
        "-b   rien",
        "nom : {x1}",
    ]


def test_a_translation_memory_matches_a_message_with_its_codes(tmp_path):
    translator = Translator.load(FRENCH, threads=1, memory={"<b>%s</b> a %d chats.": "<b>%s</b> owns %d felines."})
    path = write(tmp_path / "a.po", catalogue(polib.POEntry(msgid="<b>%s</b> a %d chats.")))
    assert checked(translator.translate_document(path), tmp_path)[0].msgstr == "<b>%s</b> owns %d felines."


def test_the_charset_in_the_header_is_believed(translated):
    text = catalogue(polib.POEntry(msgid="Łódź")).replace("UTF-8", "ISO-8859-2")
    assert 'msgstr "ŁÓDŹ"' in translated("a.po", text.encode("iso8859-2")).text


@pytest.mark.parametrize(
    ("stated", "models", "fits"),
    [("de", "en", False), ("en_GB", "en", True), ("zh_TW", "zh_CN", False), ("pt_BR", "pt", True), ("de", "out", True)],
)
def test_a_catalogue_of_another_language_is_refused(stated, models, fits, translated):
    text = catalogue(polib.POEntry(msgid="chat")).replace("Language: en", f"Language: {stated}")
    assert translated("a.po", text, languages=("fr", models), any_language=not fits).translated == 1
    if not fits:
        with pytest.raises(ConvnmtError, match=f"target language is {stated}.*--any-language"):
            translated("a.po", text, languages=("fr", models))


def test_the_command_knows_a_piped_or_gzipped_catalogue_and_lists_what_stays_empty(cases, tmp_path):
    content = b"# A comment\n" * 1000 + (cases / "java-apostrophe.po").read_bytes()
    piped = convnmt(*TRANSLATE, given=content)
    assert "msgstr \"I don''t know {0}.\"" in piped.stdout
    assert re.search(r"filled and marked for review: (5\. Left empty: 1|6\. Left empty: 0)", piped.stderr)
    assert convnmt(*TRANSLATE, write(tmp_path / "x.gz", gzip.compress(content))).stdout == piped.stdout


def test_real_catalogues_pass_msgfmt_when_emptied_and_filled(shared_data, translated, tmp_path):
    done = (shared_data / "formats/drf.fr.po").read_bytes()
    assert not translated("a.po", done, languages=("en", "fr")).left_empty
    with tarfile.open(shared_data / "catalogues/test.de.tar.xz") as archive:
        texts = [archive.extractfile(each).read().decode() for each in archive if each.name.endswith(".po")]
    assert texts
    for text in texts:
        assert translated("a.po", text, languages=("en", "de")).text == text
        emptied = re.sub(
            r'(?m)^(msgstr\S*) .*\n(?:".*\n)*', lambda s: s[0] if "Language" in s[0] else f'{s[1]} ""\n', text
        )
        document = translated("a.po", emptied, languages=("en", "de"))
        assert len(checked(document, tmp_path).fuzzy_entries()) == document.translated > 100 * len(document.left_empty)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('msgid "a"\nmsgstr "b', "line 2: this is no gettext"),
        ('msgid "a"\n', "no msgstr"),
        ('msgstr ""\n', "one msgid"),
    ],
)
def test_a_broken_catalogue_is_named(text, cause, translated):
    with pytest.raises(ConvnmtError, match=cause):
        translated("a.po", text)
