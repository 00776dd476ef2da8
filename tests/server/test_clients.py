"""Programs that were written for LibreTranslate, and one that knows only our description."""

import re
import subprocess
import sys

import lxml.html
import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI

from tests.server.helpers import Echo, running
from tests.small import ROOT

KEY, ENGLISH, FRENCH = "sesame", "The cat is black.", "Le chat est noir."


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def server(en_fr, fr_en):
    with running(en_fr, fr_en, api_key=KEY) as client:
        yield client


def test_libretranslatepy(server):
    client = LibreTranslateAPI(server.url, KEY)
    assert [each["code"] for each in client.languages()] == ["en", "fr"]
    assert client.translate(ENGLISH, "en", "fr") == FRENCH
    assert client.detect(FRENCH)[0]["language"] == "fr"


def test_deep_translator(server):
    client = LibreTranslator("auto", "en", KEY, custom_url=f"{server.url}/")
    assert client.translate_batch([FRENCH] * 2) == [ENGLISH] * 2
    assert client.translate(f"{FRENCH}{'😀' * 9000}").startswith(ENGLISH)  # 100 kB of address
    with pytest.raises(AuthorizationException):
        LibreTranslator("fr", "en", "wrong", custom_url=f"{server.url}/").translate(FRENCH)


def test_as_weblate_asks(server):
    assert {each["code"] for each in server.get("/languages").json()} == {"en", "fr"}
    form = {"api_key": KEY, "q": "Delete %(count)d files?", "source": "en", "target": "fr"}
    assert "%(count)d fichiers" in server.post("/translate", data=form).json()["translatedText"]
    newer = server.post("/translate", json=form | {"q": [ENGLISH]})
    assert newer.json()["translatedText"] == [FRENCH]


def test_as_mastodon_asks(server):
    link = '<a href="https://example.org/tags/chat" rel="tag">#<span>chat</span></a>'
    texts = [f"<p>{FRENCH}<br />Merci beaucoup ! {link}</p>", "Une photo de mon chien"]
    fields = {"source": "auto", "target": "en", "format": "html", "api_key": KEY}
    answer = server.translate(texts, **fields).json()
    post = lxml.html.fromstring(answer["translatedText"][0])
    assert [each.tag for each in post.iter()] == ["p", "br", "a", "span"]
    assert (post.text, post.find("a").get("href")) == (ENGLISH, "https://example.org/tags/chat")
    assert "dog" in answer["translatedText"][1]
    assert [each["language"] for each in answer["detectedLanguage"]] == ["fr", "fr"]


def test_as_subtitle_edit_asks(server):
    body = f'{{"q": "<i>{ENGLISH}</i>", "source": "en", "target": "fr", "api_key": "{KEY}" }}'
    headers = {"Content-Type": "application/json; charset=utf-8", "Accept": "application/json"}
    answer = server.post("/translate", data=body, headers=headers).json()
    assert answer["translatedText"] == f"<i>{FRENCH}</i>"


def test_the_manuals_script(en_fr, capsys):
    (script,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.S)
    with running(en_fr) as server:
        exec(script.replace("http://127.0.0.1:5000", server.url))
    assert FRENCH in capsys.readouterr().out


def test_schemathesis_finds_no_failure_and_no_answer_outside_the_description(en_fr, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with running(Echo(en_fr)) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks", checks, "--max-examples", "30", "--seed", "0"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 8" in done.stdout
