"""What the server refuses, and what it keeps to itself."""

import pytest

from kerasmt.server import limits
from tests.server.helpers import EN_FR, running

FIELDS = {"q": "Yes.", "translation": "Oui."} | EN_FR
HEAD = "POST {} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"


@pytest.mark.parametrize("host", ["example.org", "127.0.0.1.example.org", "a@127.0.0.1", ""])
def test_a_foreign_host_is_refused(server, host):
    for path in ("/", "/languages"):
        assert server.get(path, headers={"Host": host}).status_code == 400


@pytest.mark.parametrize("origin", ["https://example.org", "null", "http://127.0.0.1:1"])
def test_a_foreign_page_is_refused_even_a_plain_form(server, origin):
    response = server.post("/translate", data=FIELDS, headers={"Origin": origin})
    assert response.status_code == 403
    assert "Access-Control-Allow-Origin" not in response.headers


def test_an_allowed_origin_may_ask_and_read(echo):
    site = {"Origin": "https://example.org"}
    wish = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    with running(echo, origins=["https://example.org"]) as server:
        for response in (
            server.request("OPTIONS", "/translate", headers=site | wish),
            server.post("/translate", json=FIELDS, headers=site),
        ):
            assert response.status_code == 200
            assert response.headers["Access-Control-Allow-Origin"] == site["Origin"]
        assert server.get("/health", headers={"Origin": "https://example.com"}).status_code == 403


def test_every_route_that_works_needs_the_key(echo):
    with running(echo, api_key="sésame") as server:
        posts = [
            path
            for path, does in server.get("/openapi.json").json()["paths"].items()
            if "post" in does
        ]
        assert len(posts) == 4
        for path in posts:
            for key, status in [("", 400), ("sesame", 403), ("sésame", 200)]:
                fields, files = FIELDS | {"api_key": key}, {"file": ("a.txt", "Yes.")}
                assert server.post(path, data=fields, files=files).status_code == status
        assert server.get("/frontend/settings").json()["keyRequired"]


@pytest.mark.parametrize(("path", "size"), [("/translate", 2_000_001), ("/translate_file", 10**8)])
def test_a_large_body_is_refused_before_it_is_sent(server, path, size):
    with server.connect() as connection:
        connection.sendall(f"{HEAD.format(path)}Content-Length: {size}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_no_stated_size_is_refused_before_it_ends(server):
    with server.connect() as connection:
        start = f"{HEAD.format('/translate')}Transfer-Encoding: chunked\r\n\r\nffffff\r\n"
        connection.sendall(start.encode() + b" " * (limits.BODY_BYTES + 1))
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_that_never_comes_is_not_waited_for(server, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    with server.connect() as connection:
        connection.sendall(f"{HEAD.format('/translate')}Content-Length: 9\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_a_failure_is_logged_without_the_text(echo_server, caplog):
    secret = "my " + "diagnosis"
    response = echo_server.translate(f"Crash at {secret}.")
    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert secret not in caplog.text + response.text
    assert echo_server.translate("Yes.").status_code == 200
