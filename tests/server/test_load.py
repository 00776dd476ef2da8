"""Many requests at once. The tests hold the model still, so that none depends on a clock."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kerasmt
from kerasmt.server import lanes, limits
from kerasmt.server.batching import Batched
from tests.server.helpers import EN_FR, running, until
from tests.small import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::kerasmt.TranslationWarning")

THINGS = ["cat", "report", "old red door", "meeting of the 12 ministers", "<b>new</b> plan"]
SOURCES = [f"{start} the {thing}." for start in ("I like", "Nobody saw") for thing in THINGS]


def document(word, sentences=200):
    return " ".join(f"{word} for bus {100 + n}, please." for n in range(sentences))


@pytest.fixture
def pool():
    with ThreadPoolExecutor(40) as threads:
        yield threads


def test_each_of_a_crowd_gets_what_it_would_get_alone(server, en_fr, fr_en, pool):
    jobs = [(en_fr, text, {}) for text in SOURCES]
    jobs += [(en_fr, text, {"glossary": {"the": f"le{n}"}}) for n, text in enumerate(SOURCES)]
    jobs += [(fr_en, f"Il a vu {count} chats.", {}) for count in range(2, 10)]
    jobs += [(en_fr, [f"{text[:-1]} on day {n}." for text in SOURCES for n in range(8)], {})]

    def ask(model, q, options):
        languages = dict(zip(EN_FR, model.languages, strict=True))
        return server.translate(q, **languages, **options).json()["translatedText"]

    answers = list(pool.map(ask, *zip(*jobs, strict=True)))
    assert answers == [model.translate(q, **options) for model, q, options in jobs]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.lists(st.text(max_size=30), min_size=1, max_size=99))))
def test_the_lanes_give_every_call_its_own_results_in_order(calls):
    def shout(rows):
        return [text.upper() for (text,) in rows]

    def measure(rows):
        return [len(text) for (text,) in rows]

    shared, jobs = lanes.Lanes(), [((shout, measure)[a], list(zip(b))) for a, b in calls]
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda job: shared.run(*job, may_regroup=True), jobs)
        assert list(found) == [work(rows) for work, rows in jobs]


def queued_behind_two(model, texts, pool):
    """Translations of `texts`, all asked for while both threads of the short lane are held."""
    shared = lanes.Lanes()
    translator = Batched(model, shared)
    for _ in range(2):
        pool.submit(translator.translate, "Wait.")
        assert model.has_begun()
    model.calls.clear()
    futures = [pool.submit(translator.translate, text) for text in texts]
    until(lambda: len(shared._short._waiting) == len(texts))
    model.go.set()
    return [future.exception() or future.result() for future in futures]


def test_calls_that_wait_are_translated_together(echo, pool):
    texts = [f"It is bus {letter}." for letter in "abcdefghijkl"]
    assert queued_behind_two(echo, texts, pool) == texts
    assert len(echo.calls) <= 3


def test_one_calls_fault_spares_the_rest_of_its_batch(echo, pool):
    first, failed, *rest = queued_behind_two(echo, ["Yes.", "Crash.", "No.", "Go.", "Run."], pool)
    assert isinstance(failed, RuntimeError)
    assert [first, *rest] == ["Yes.", "No.", "Go.", "Run."]


def test_a_model_whose_answers_depend_on_the_batch_is_never_regrouped(echo, en_fr, pool):
    old = [kerasmt.runtime.load(path) for path in ROOT.glob("tests/stored/onnx_v1*")]
    assert [each._depends_on_batch for each in (*old, en_fr)] == [True, True, False]
    echo._depends_on_batch = True
    queued_behind_two(echo, ["Yes.", "No.", "Go.", "Run.", "Look."], pool)
    Batched(echo, lanes.Lanes()).translate(document("Look", 70))
    assert list(map(len, echo.calls)) == [1, 1, 1, 1, 1, 70]


def test_a_document_does_not_hold_a_short_request_up(echo_server, echo, pool):
    long = [pool.submit(echo_server.translate, document("Wait", 70)) for _ in range(3)]
    assert echo.has_begun()
    assert echo_server.translate("Yes.").json()["translatedText"] == "Yes."
    assert not any(each.done() for each in long)
    echo.go.set()
    assert {each.result().json()["translatedText"] for each in long} == {document("Wait", 70)}


def test_a_full_queue_answers_429_and_documents_cannot_fill_it(
    echo_server, echo, pool, monkeypatch
):
    monkeypatch.setattr(limits, "REQUESTS", 2)
    monkeypatch.setattr(limits, "LONG_REQUESTS", 1)
    held = []
    for text in (document("Wait", 70), "Wait."):
        held.append(pool.submit(echo_server.translate, text))
        assert echo.has_begun()
        refused = echo_server.translate(text)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert echo_server.get("/health").status_code == 200
    echo.go.set()
    assert [each.result().status_code for each in held] == [200, 200]
    assert echo_server.translate("Yes.").status_code == 200


def test_a_document_is_dropped_when_its_client_goes(echo):
    body = json.dumps({"q": document("Wait")} | EN_FR)
    head = "POST /translate HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    with running(echo) as server:
        echo.calls.clear()
        with server.connect() as connection:
            connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            assert echo.has_begun()
        for _ in range(2):  # by which time the server has seen it go
            server.get("/health")
        echo.go.set()
    assert len(echo.calls) == 1
