"""The page is used in Chromium as a person would use it."""

import pytest
import requests
from chromium import started_chromium
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from convnmt_plugin.runtime.results import Result
from convnmt_plugin.server.access import Access
from convnmt_plugin.server.models import ServedTranslator

CAR = "Marie a acheté une voiture rouge hier."
DROP = """
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([arguments[1]], arguments[0]));
    document.body.dispatchEvent(new DragEvent(arguments[2], { dataTransfer, bubbles: true, cancelable: true }));
"""


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get_log("browser")
        browser.get(url)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.until(lambda: [each for each in self.all(selector) if each.is_displayed()])[0]

    def until(self, condition):
        return WebDriverWait(self.browser, 120, 0.1, [StaleElementReferenceException]).until(lambda _: condition())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def shows(self, translation):
        return self.until(lambda: self.texts('#translation[aria-busy="false"]') == [translation])

    def paste(self, text):
        self.one("#source").click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def focused(self):
        return self.browser.switch_to.active_element

    def drop(self, name, content):
        self.one("#source-language option")
        self.browser.execute_script(DROP, name, content, "dragover")
        self.one("#drop")
        self.browser.execute_script(DROP, name, content, "drop")

    def assert_is_self_contained(self, url):
        """The browser logs whatever fails to load, and whatever the page's security policy stops."""
        loaded = self.browser.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
        assert loaded
        assert all(name.startswith(url) for name in loaded)
        assert [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def browser():
    with started_chromium() as started:
        yield started


def test_it_translates_as_one_types_and_loads_nothing_from_elsewhere(browser, client, translator):
    page = Page(browser, client.url)
    page.one("#source").send_keys("Il pleut.")
    page.shows(translator.translate("Il pleut."))
    more = '\n\n<img src="x" onerror="alert(1)"> Un chat dort.'
    page.paste(more)
    page.shows(translator.translate(f"Il pleut.{more}"))
    assert page.all("main img") == []
    assert page.one("#swap").get_attribute("aria-disabled") == "true"
    page.one("#copy").click()
    page.until(lambda: page.one("#copy").text == "Copied")
    page.one("#clear").click()
    page.shows("")
    page.assert_is_self_contained(client.url)


def test_a_word_shows_its_origin_and_its_sentences_other_translations(browser, client, translator):
    first = "😀 Il pleut. "
    best, other = (each.text for each in translator.alternatives(CAR, 4)[:2])
    page = Page(browser, client.url)
    page.paste(first + CAR)
    page.shows(translator.translate(first + CAR))
    red = next(word for word in page.all("#translation .word") if word.text == "red")
    ActionChains(browser).move_to_element(red).perform()
    page.until(lambda: "rouge" in page.texts("#mirror .word"))
    assert page.texts("#mirror .sentence") == [CAR]
    red.click()
    page.one("#choices button").click()
    page.shows(translator.translate(first) + other)
    page.until(lambda: page.texts("#choices button")[0] == best)
    page.paste(" Un chat dort.")  # The choice outlives edits elsewhere.
    page.shows(f"{translator.translate(first)}{other} {translator.translate('Un chat dort.')}")


def test_it_works_by_keyboard_alone(browser, client, translator):
    best, other = (each.text for each in translator.alternatives(CAR, 4)[:2])
    page = Page(browser, client.url)
    page.until(lambda: page.focused().get_attribute("id") == "source")
    page.press(CAR)
    page.shows(best)
    page.press(Keys.TAB * 3)
    assert page.focused().get_attribute("id") == "translation"
    page.press(Keys.RIGHT * (best.split().index("red") + 1))
    page.until(lambda: page.texts("#announcement")[0].startswith("red, from"))
    assert "rouge" in page.texts("#mirror .word")
    page.press(Keys.ENTER)
    page.until(lambda: page.focused().text == other)
    page.press(Keys.ENTER)
    page.shows(other)
    assert page.focused().get_attribute("id") == "translation"


def test_it_swaps_when_the_reverse_pair_is_served_and_asks_for_the_key(browser, serve, bundled, translator, tiny):
    client = serve({("fr", "en"): bundled.translators["fr", "en"], ("en", "fr"): tiny}, Access(api_key="secret"))
    english = translator.translate(CAR)
    page = Page(browser, client.url)
    page.paste(CAR)
    assert "API key" in page.one("#error").text
    page.one("#key").send_keys("secret")
    page.shows(english)
    page.one("#swap").click()
    page.shows(tiny.results([english])[0].text)
    values = [page.one(field).get_attribute("value") for field in ("#source-language", "#target-language", "#source")]
    assert values == ["en", "fr", english]


def test_it_shows_warnings_as_text_and_names_its_limit(browser, serve, translator):
    class Doubting(ServedTranslator):
        def results(self, texts):
            return [Result(text, 0.0, ["<b>Odd</b>."] if "?" in text else []) for text in texts]

    page = Page(browser, serve({("fr", "en"): Doubting(translator, 5)}, page_characters=30).url)
    page.paste("Il pleut. Vraiment ?")
    assert page.one("#warnings").text == "<b>Odd</b>."
    assert page.texts(".doubtful") == ["Vraiment ?"]
    page.paste(CAR)
    assert "takes 30 characters" in page.one("#error").text


def test_it_takes_a_dropped_file(browser, client, translator):
    page = Page(browser, client.url)
    page.drop("page.html", f"<p>{CAR}</p>")
    link = page.one("#download").get_attribute("href")
    assert requests.get(link, timeout=120).text == f"<p>{translator.translate(CAR)}</p>"
    page.drop("avis.csv", f"nom,avis\nUn bon livre,{CAR}\n")
    page.one("#column").send_keys("avis", Keys.ENTER)
    link = page.one("#download").get_attribute("href")
    assert translator.translate(CAR) in requests.get(link, timeout=120).text
    page.drop("prix.csv", f"id,avis\n1,{CAR}\n")
    assert "'column' chooses another" in page.one("#document-state").text
    assert page.one("#column").is_displayed()
    assert page.one("#column").get_attribute("value") == ""
    page.drop("report.pdf", "%PDF-1.7")
    assert ".pdf" in page.one("#document-state.failed").text


def test_it_fits_a_phone_and_follows_dark_mode(browser, client, translator):
    brightness = "return Math.max(...getComputedStyle(document.body)[arguments[0]].match(/\\d+/g).slice(0, 3))"
    text = f"{CAR} https://example.org/{'long' * 40}"
    page = Page(browser, client.url)
    assert browser.execute_script(brightness, "backgroundColor") > 200
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    try:
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        page.paste(text)
        page.shows(translator.translate(text))
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 320
        assert page.one("#translation").rect["y"] > page.one("#source").rect["y"]
        assert browser.execute_script(brightness, "backgroundColor") < 60
        assert browser.execute_script(brightness, "color") > 200
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_the_openapi_page_works_offline(browser, client):
    page = Page(browser, f"{client.url}/docs")
    page.one('[data-path="/translate"]').click()
    page.one(".try-out__btn").click()
    page.one(".execute").click()
    page.until(lambda: any("translatedText" in text for text in page.texts(".live-responses-table")))
    page.assert_is_self_contained(client.url)
