"""The page, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.helpers import running

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None
)
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
CAR = "She 😀 bought a red car. The cat is black."

pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("CI")), reason="install Chromium to test the page"
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a server's page, which must raise no error and ask no other server for anything."""
    faults, contexts = [], []

    def opened(server, text="", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda each: each.url.startswith(server.url) or faults.append(each.url))
        page.goto(server.url)
        expect(page.get_by_label("Translate into")).to_have_value("fr")
        page.get_by_label("Text to translate").fill(text)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


def translation(page):
    return page.get_by_role("region", name="Translation")


def others(page):
    return page.get_by_role("group", name="Other translations").get_by_role("button")


def test_typing_translates_and_the_result_is_copied_and_swapped(visit, server):
    page = visit(server, permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.type("The cat is black.")
    expect(translation(page)).to_have_text("Le chat est noir.")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "Le chat est noir."
    page.get_by_label("Swap the languages").click()
    expect(page.get_by_label("Text to translate")).to_have_value("Le chat est noir.")
    expect(translation(page)).to_have_text("The cat is black.")
    page.get_by_label("Translate from").select_option("auto")
    expect(page.get_by_role("option", name="French (detected)")).to_be_attached()


def test_the_glossary_is_followed_and_its_mistakes_are_told(visit, server):
    page = visit(server, "The cat is black.")
    page.get_by_text("Glossary", exact=True).click()
    page.locator("#glossary").fill("cat")
    expect(page.locator("#status")).to_contain_text("Line 1 of the glossary")
    page.locator("#glossary").fill("cat = matou")
    expect(translation(page)).to_contain_text("matou")
    page.get_by_label("Swap the languages").click()
    expect(page.locator("#glossary")).to_have_value("matou = cat")


def test_pointing_at_a_word_marks_its_source(visit, server):
    page = visit(server, CAR)
    page.locator(".sentence").first.hover()
    for word, origin in [("voiture", "car"), ("rouge", "red")]:
        page.locator(".word", has_text=word).hover()
        expect(page.locator("mark")).to_have_text([origin])
    page.get_by_role("heading").hover()
    expect(page.locator("mark")).to_have_count(0)


def test_a_click_offers_other_translations_of_that_sentence(visit, server, en_fr):
    page = visit(server, CAR)
    page.locator(".sentence").first.click()
    chosen = others(page).first.inner_text()
    others(page).first.click()
    assert "voiture" in chosen
    assert chosen not in en_fr.translate(CAR)
    expect(translation(page)).to_have_text(f"{chosen} Le chat est noir.")


def test_the_keyboard_reaches_sentences_words_and_alternatives(visit, server):
    page = visit(server, CAR)
    expect(page.locator(".sentence")).to_have_count(2)
    for key in ("Tab", "Tab", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#origin")).to_have_text("“noir” came from “black”.")
    page.keyboard.press("Enter")
    expect(others(page).first).to_be_focused()
    chosen = others(page).nth(1).inner_text()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".sentence:focus")).to_have_text(chosen)


def test_on_a_dark_phone_it_fits_and_a_tap_shows_a_words_source(visit, server):
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    page = visit(server, f"Thanks.\n\nhttps://example.org/{'a' * 99}", color_scheme="dark", **phone)
    page.locator(".sentence").tap(position={"x": 9, "y": 9})
    expect(page.locator("mark")).to_have_text(["Thanks"])
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, colour.strip("rgb()").split(","))) < 64


def test_a_doubted_sentence_is_marked_with_its_reason_and_markup_stays_text(visit, echo_server):
    markup = '<img src="x" onerror="throw 1">'
    page = visit(echo_server, f"{markup}\n\nYes. It has 7 `{markup}` doors.")
    expect(page.get_by_role("listitem").first).to_contain_text("lost")
    expect(page.locator(".sentence")).to_have_class(["sentence", "sentence doubted"])
    assert "Number lost: '7'" in page.locator(".doubted").get_attribute("title")
    expect(translation(page)).to_contain_text(markup)
    expect(page.locator("main img")).to_have_count(0)


def test_a_slow_answer_is_told_of_and_never_replaces_a_newer_one(visit, echo_server, echo):
    page = visit(echo_server, "Wait.")
    expect(page.locator("#status")).to_have_text("Still translating…")
    page.get_by_label("Text to translate").fill("Yes.")
    expect(translation(page)).to_have_text("Yes.")
    echo.go.set()
    assert echo_server.translate("Wait.").ok
    page.evaluate("fetch('health')")
    assert (translation(page).inner_text(), page.inner_text("#status")) == ("Yes.", "")


def test_a_missing_key_a_failure_and_a_stopped_server_are_told_in_plain_words(visit, echo):
    with running(echo, api_key="sesame") as server:
        page = visit(server, "Yes.")
        status, source = page.locator("#status"), page.get_by_label("Text to translate")
        expect(status).to_contain_text("needs an API key")
        page.get_by_label("API key").fill("sesame")
        expect(translation(page)).to_have_text("Yes.")
        source.fill("Crash.")
        expect(status).to_contain_text("The server failed.")
        expect(translation(page)).to_be_empty()
    source.fill("No.")
    expect(status).to_have_text("The server is not answering. It may have been stopped.")


def test_a_dropped_file_is_translated_and_downloaded(visit, server):
    page = visit(server)
    drop = """name => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["The cat is black."], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, "<i>.exe")
    expect(page.locator("#download")).to_contain_text("'<i>.exe' is not supported")
    page.evaluate(drop, "note.txt")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the translation of note.txt").click()
    assert download.value.suggested_filename == "note.fr.txt"
    assert download.value.path().read_text("utf-8") == "Le chat est noir."
