"""Cards, and presets on a hub."""

import hashlib
import http.server
import json
import shutil
import threading

import keras
import pytest

import kerasmt
from tests import small

pytestmark = pytest.mark.slow

CORPUS = small.counting(20)
COMMIT = "a" * 40


def test_a_card_has_the_settings_the_scores_and_the_credit_of_every_ancestor(preset, tmp_path):
    parent = shutil.copytree(preset, tmp_path / "parent")
    metadata = json.loads((parent / "metadata.json").read_text())
    (parent / "metadata.json").write_text(
        json.dumps(metadata | {"credit": "By <b>us</b>.", "licence": "CC BY"})
    )
    child = kerasmt.Translator.from_preset(parent)
    child.languages = ("en", "fr-CA")
    logs = child.fit(CORPUS, validation_data=CORPUS, verbose=0).history
    child.save_to_preset(tmp_path / "child")
    card = (tmp_path / "child/README.md").read_text()
    for words in (
        "| Languages | en to fr-CA |",
        "| `hidden_dim` | 48 |",
        f"{logs['val_perplexity'][0]:.2f}",
        "weights of parent",
        r"By \<b\>us",
    ):
        assert words in card
    kerasmt.Translator.from_preset(tmp_path / "child").save(tmp_path / "a.keras")
    keras.saving.load_model(tmp_path / "a.keras").save_to_preset(tmp_path / "grandchild")
    assert "Licence: CC BY." in (tmp_path / "grandchild/README.md").read_text()
    child.backbone.save_to_preset(tmp_path / "part")
    assert kerasmt.models.Backbone.from_preset(tmp_path / "part").provenance["licence"] == "CC BY"
    small.disturbed(child).save_to_preset(tmp_path / "child")
    assert "Scores" not in (tmp_path / "child/README.md").read_text()


def test_every_preset_of_the_zoo_passes_on_its_credit():
    for metadata in (kerasmt.Translator.presets | kerasmt.LanguageModel.presets).values():
        assert metadata["credit"]
        assert metadata["licence"]


@pytest.mark.parametrize(
    ("file", "kind"), [("translator.json", "an ONNX export"), ("saved_model.pb", "a SavedModel")]
)
def test_an_export_in_the_place_of_a_preset_is_named(tmp_path, file, kind):
    (tmp_path / file).touch()
    with pytest.raises(FileNotFoundError, match=f"is {kind}, which"):
        kerasmt.Translator.from_preset(tmp_path)


def test_a_card_that_the_user_wrote_stays(translator, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    translator.save_to_preset(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.fixture
def hub(preset):
    """Serves `me/counting`, and `me/sly`, whose configuration names a function."""
    files = {path.name: path.read_bytes() for path in preset.iterdir()} | {"run_me.py": b"1/0"}
    sly = {"module": "builtins", "class_name": "function", "config": "print"}
    repositories = {"counting": files, "sly": files | {"config.json": json.dumps(sly).encode()}}
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            asked.append(path)
            found = repositories.get(path.partition("/me/")[2].partition("/")[0])
            if found is None:
                body = b""
            elif "/tree/" in path:
                listing = [
                    {"type": "file", "path": n, "size": len(d), "oid": hashlib.sha1(d).hexdigest()}
                    for n, d in found.items()
                ]
                body = json.dumps(listing).encode()
            elif path.startswith("/api/"):
                body = json.dumps(
                    {"id": "me/any", "sha": COMMIT, "siblings": [{"rfilename": n} for n in found]}
                ).encode()
            else:
                body = found[path.rpartition("/")[2]]
            self.send_response(404 if found is None else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_preset_on_the_hub_opens_under_the_same_rules(hub, tmp_path):
    program = """
        import contextlib, sys
        from kerasmt.cli.application import run

        with contextlib.redirect_stderr(sys.stdout):
            for name in ("me/counting", "me/sly", "me/absent", "nobody"):
                run(["translate", "--model", f"hf://{name}", "one two"])
    """
    address, asked = hub
    quiet = {
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_OFFLINE": "0",
    }
    printed = small.in_new_process(
        program, HF_ENDPOINT=address, HF_HOME=str(tmp_path), no_proxy="127.0.0.1", **quiet
    )
    expected = ["un deux", "does not load", "me/absent could not be fetched", "hf://user/name"]
    assert all(words in line for words, line in zip(expected, printed.splitlines(), strict=True)), (
        printed
    )
    assert not [path for path in asked if "run_me" in path]
