"""A real server on a free port of loopback, and a model whose every call a test controls."""

import socket
import threading
from contextlib import contextmanager

import requests

from kerasmt.prose import Draft
from kerasmt.server.access import Access
from kerasmt.server.application import application
from kerasmt.server.batching import StandIn
from kerasmt.server.running import server_for

PATIENCE = 60  # seconds, after which a test that would hang fails
EN_FR = {"source": "en", "target": "fr"}


class Client:
    def __init__(self, url):
        self.url = url

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            return session.request(method, self.url + path, timeout=PATIENCE, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def translate(self, q, **fields):
        return self.post("/translate", json={"q": q} | EN_FR | fields)

    def upload(self, name, content, **fields):
        return self.post("/translate_file", files={"file": (name, content)}, data=EN_FR | fields)

    def download(self, upload):
        return self.get(upload.json()["translatedFileUrl"].removeprefix(self.url))

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.url.rpartition(":")[2]), PATIENCE)


@contextmanager
def running(*translators, api_key=None, origins=(), **options):
    access = Access(api_key, ["127.0.0.1"], origins)
    server = server_for(application(translators, access, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


class Echo(StandIn):
    """Gives each sentence back, but spoils "doors", fails at "Crash" and holds "Wait" for `go`."""

    def __init__(self, model):
        super().__init__(model)
        self.calls, self.waiting, self.go = [], threading.Semaphore(0), threading.Event()

    def _drafts(self, sentences, search):
        self.calls.append(sentences)
        if any("Crash" in sentence for sentence in sentences):
            raise RuntimeError(f"It failed at {sentences}.")
        if any("Wait" in sentence for sentence in sentences):
            self.waiting.release()
            assert self.go.wait(PATIENCE)
        return [[Draft("It is shut." if "doors" in each else each)] for each in sentences]

    def has_begun(self):
        return self.waiting.acquire(timeout=PATIENCE)


def until(condition):
    pause = threading.Event()
    assert any(condition() or pause.wait(0.01) for _ in range(100 * PATIENCE))
