"""The page of `convnmt evaluate --report` is used in Chromium as a person would use it."""

import pytest
from chromium import started_chromium
from fixed_model import FRENCH
from helpers import convnmt, write
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

MARKUP = '</script><img src=x onerror="document.title=1"> <!-- {{ a }} & b'
ROWS = [  # source, reference, our translation, their translation
    ("Le chat dort.", "The cat sleeps.", "The cat sleeps.", "A big dog sleeps."),
    ("Il pleut fort.", "It rains hard.", "It snows hard.", "It rains hard."),
    (MARKUP, MARKUP, MARKUP, MARKUP),
    *((f"Chapitre {n}", f"Category {n}", f"Chapter {n}", f"Chapter {n}") for n in range(117)),
]


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get_log("browser")
        browser.get(path.as_uri())

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent.trim())"
        return self.browser.execute_script(script, selector)

    def choose(self, name, text):
        Select(self.one(f"#{name}")).select_by_visible_text(text)

    def lines(self):
        return [int(text.split()[1]) for text in self.texts(".line")]

    def assert_is_self_contained(self):
        assert self.browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def browser():
    with started_chromium() as started:
        yield started


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for name, lines in zip(["test.fr", "test.en", "ours", "<b>theirs"], zip(*ROWS)):
        write(folder / name, "\n".join(lines))
    words = "test.fr test.en --translations ours --against <b>theirs --against test.en --report compare.html"
    printed = convnmt("evaluate", *words.split(), cwd=folder).stdout
    return folder / "compare.html", printed


@pytest.fixture
def page(browser, report):
    page = Page(browser, report[0])
    yield page
    page.assert_is_self_contained()


def test_the_tables_hold_each_system_with_the_scores_that_were_printed(page, report):
    assert page.texts("#scores bdi") == ["ours", "<b>theirs", "test.en"]
    ours, theirs, references = page.texts("#scores td:nth-child(2)")
    assert f"BLEU {ours} " in report[1]
    assert f"theirs: BLEU {theirs} " in report[1]
    assert references == "100.00"
    assert page.texts("#by-length tr:nth-child(2) > *")[:2] == ["0 to 9", "119"]
    assert page.texts("#by-frequency tr:last-child > *") == ["100 to 999", "117", "0.0", "0.0", "100.0"]


def test_sentences_sort_by_gain_and_by_loss_against_the_chosen_system(page):
    assert page.texts("#tally") == ["Sentences with a higher chrF: 1. Lower: 1. The same: 118."]
    assert page.lines()[:2] == [1, 3]
    page.choose("order", "largest loss")
    assert page.lines()[:2] == [2, 3]
    page.choose("shown", "those that differ")
    assert page.lines() == [2, 1]
    page.choose("other", "3: test.en")
    assert page.texts("#range") == ["Sentences 1 to 50 of 118"]


def test_differences_are_marked_from_each_other_or_from_the_reference(page):
    assert page.texts(".sentence:first-child mark") == ["The cat", "A big dog"]
    page.choose("marks", "the reference")
    assert page.texts(".sentence:first-child mark") == ["A big dog"]


def test_only_one_page_of_sentences_is_in_the_document(page):
    page.choose("order", "line")
    assert page.lines() == list(range(1, 51))
    page.one("#next").click()
    assert page.lines() == list(range(51, 101))
    page.one("#page").send_keys("99", Keys.ENTER)
    assert page.lines() == list(range(101, 121))
    assert not page.one("#next").is_enabled()


def test_a_word_that_was_gained_finds_its_sentences_and_a_search_finds_any_text(page):
    assert (page.texts("#words-gained bdi"), page.texts("#words-lost bdi")) == (["the", "cat"], ["rains"])
    page.one("#words-gained button:last-child").click()
    assert page.lines() == [1]  # and not those with "Category"
    page.one("#query").clear()
    page.one("#query").send_keys("PLEUT")
    assert page.lines() == [2]
    page.one("#query").send_keys("(")
    assert page.texts("#range") == ["No sentence matches."]


def test_markup_in_a_sentence_stays_text(page):
    assert page.texts(".sentence:nth-child(2) .text") == [MARKUP] * 5
    assert (page.texts("img"), page.browser.title) == ([], "ours on test.fr")


def test_one_model_is_set_beside_its_references_with_its_warnings(browser, tmp_path):
    write(tmp_path / "test.tsv", "fr\ten\nIl pleut.\tIt's pouring.\n\t\nПривет\tHello\n")
    write(tmp_path / "more", "It's raining hard.\nHi\n")
    write(tmp_path / "train.en", "Hello, hello.\n")
    words = "test.tsv --reference more --frequencies train.en --threads 1 --report one.html"
    convnmt("evaluate", "--model", FRENCH, *words.split(), cwd=tmp_path)
    page = Page(browser, tmp_path / "one.html")
    assert page.texts(".reference .text") == ["Hello", "Hi", "It's pouring.", "It's raining hard."]
    assert page.texts("mark") == ["Привет"]
    assert page.texts("#by-frequency tr + tr th") == ["0", "2"]
    assert not page.one("#other").is_displayed()
    page.choose("shown", "those with a warning")
    assert page.lines() == [3]
    assert "copied untranslated" in page.texts(".warning")[0]
    page.assert_is_self_contained()


def test_the_tables_of_many_systems_go_below_each_other_and_hide_no_column(browser, report):
    folder = report[0].parent
    convnmt(
        "evaluate", "test.en", "--translations", "ours", *["--against", "ours"] * 4, "--report=five.html", cwd=folder
    )
    Page(browser, folder / "five.html")
    hidden = "return [...document.querySelectorAll('.columns section')].map(s => s.scrollWidth - s.clientWidth)"
    assert browser.execute_script(hidden) == [0, 0]
