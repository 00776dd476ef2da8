"""`kerasmt serve`, as a user runs it."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import uvicorn

import kerasmt
from kerasmt.cli.application import run
from tests import small
from tests.server.helpers import EN_FR, PATIENCE, Client, running, until

pytestmark = pytest.mark.filterwarnings("ignore::kerasmt.TranslationWarning")

OLD_EXPORT = str(small.ROOT / "tests/stored/onnx_v1_shortlist")
# An import of a module that is None fails, as it would in the light install.
LIGHT = "import sys; sys.modules.update(tensorflow=None, keras=None, scipy=None); "


@contextmanager
def started(*options, **variables):
    command = [sys.executable, "-c", f"{LIGHT}from kerasmt.cli import main; main()", "serve"]
    with subprocess.Popen(
        [*command, "--port", "0", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=small.environment(**variables),
    ) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving at http://127.0.0.1:"), line
            yield Client(line.split()[-1]), process
        finally:
            process.kill()


def test_by_default_it_serves_both_presets_logs_nothing_and_ends_gently(en_fr, tmp_path):
    text = " ".join(f"The cat has {count} toys." for count in range(100))
    body = json.dumps({"q": text} | EN_FR)
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with started(TMPDIR=str(tmp_path)) as (server, process), server.connect() as connection:
        french = {"q": "Le chat est noir.", "source": "fr", "target": "en"}
        assert "cat" in server.post("/translate", params=french).json()["translatedText"]
        assert server.get("/", headers={"Host": "example.org"}).status_code == 400
        assert server.upload("secret.txt", "It is secret.").status_code == 200
        bad_form = {"Content-Type": "multipart/form-data; boundary=x"}
        assert server.post("/translate", data="secret", headers=bad_form).status_code == 400

        connection.sendall(
            f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert b"100 Continue" in connection.recv(99)
        process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening(server))
        connection.sendall(body.encode())
        answer = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
        assert answer["translatedText"] == en_fr.translate(text)
        assert (process.wait(PATIENCE), process.stdout.read()) == (0, "")
    assert not list(tmp_path.glob("kerasmt-*"))


def is_listening(server):
    try:
        server.connect().close()
    except ConnectionError:
        return False
    return True


def test_an_export_is_served_with_the_languages_the_key_and_the_names_that_are_given():
    options = ["--model", OLD_EXPORT, "--languages", "en", "de", "--allow-host", "MT.example.org"]
    options += ["--allow-origin", "https://example.org/"]
    headers = {"Host": "mt.example.org", "Origin": "https://example.org"}
    fields = {"q": "one two", "source": "en", "target": "de"}
    with started(*options, KERASMT_API_KEY="sesame") as (server, _):
        assert server.post("/translate", json=fields, headers=headers).status_code == 400
        answer = server.post("/translate", json=fields | {"api_key": "sesame"}, headers=headers)
    assert answer.json()["translatedText"] == kerasmt.runtime.load(OLD_EXPORT).translate("one two")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--host", "0.0.0.0"], "Give --api-key KEY, or --no-api-key"),
        (["--api-key", "a", "--no-api-key"], "not both"),
        (["--api-key", " "], "blank"),
        (["--host", ""], "not an address"),
        (["--port", "70000"], "from 0 to 65,535"),
        (["--allow-origin", "example.org"], "not an origin"),
        (["--allow-host", "http://example.org"], "not a host's name"),
        (["--model", "general_en_fr", "--model", "general_en_fr"], "Two models translate en to fr"),
        (["--model", OLD_EXPORT], "--languages en fr"),
        (["--model", "general_en_fr", "--languages", "en", "de"], "have their own"),
    ],
)
def test_a_mistake_is_one_line(options, complaint, capsys, monkeypatch):
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: pytest.fail("It began to serve."))
    assert run(["serve", "--port", "0", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_a_port_that_is_taken_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert run(["serve", "--port", str(port)]) == 1
    message = f"Error: Cannot listen on port {port} of 127.0.0.1: Address already in use.\n"
    assert capsys.readouterr().err == message


def test_other_commands_import_none_of_the_server():
    code = """
        import sys
        from kerasmt.cli.application import run
        assert run(["translate", "Yes."]) == 0
        print({"starlette", "uvicorn", "py3langid", "kerasmt.server"} & sys.modules.keys())
    """
    assert small.in_new_process(code).endswith("set()\n")


@pytest.mark.slow
def test_a_keras_model_of_ones_own_is_served(preset):
    translator = kerasmt.Translator.from_preset(preset)
    translator.languages = ("en", "fr")
    sources = list(small.counting(12, longest=3).sources)
    with running(translator) as server, ThreadPoolExecutor(12) as pool:
        answers = [
            each.json() for each in pool.map(lambda q: server.translate(q, alternatives=1), sources)
        ]
        words = server.post(
            "/align", json={"q": "one two", "translation": "un deux"} | EN_FR
        ).json()
    assert [each["translatedText"] for each in answers] == translator.translate(sources)
    assert all(each["alternatives"] for each in answers)
    assert [0, 3] in words[0]["sources"]
