import gzip
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kerasmt import datasets
from kerasmt.datasets import downloads, published

TEXT = {part: f" some {part} text \n".encode() for part in ("train", "valid", "test")}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tatoeba_archive(pairs):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("_about.txt", "About.")
        archive.writestr("fra.txt", "".join(f"{en}\t{fr}\tCC-BY 2.0\n" for en, fr in pairs))
    return buffer.getvalue()


@pytest.fixture
def served(monkeypatch, tmp_path):
    """The files of a loopback server that stands in for every publisher."""
    files = {f"/ptb.{part}.txt": text for part, text in TEXT.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(published, "TATOEBA_URL", f"{address}/fra-eng.zip")
        monkeypatch.setattr(published, "MULTI30K_URL", address)
        monkeypatch.setattr(published, "PENN_TREEBANK_URL", address)
        digests = {part: sha256(text) for part, text in TEXT.items()}
        monkeypatch.setattr(published, "PENN_TREEBANK_SHA256", digests)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("KERASMT_CACHE", str(tmp_path))
        monkeypatch.delenv("KERASMT_DATA", raising=False)
        yield files
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_download_is_cached(served):
    first = datasets.penn_treebank()
    served.clear()
    assert list(first.validation) == [" some valid text "]
    assert datasets.penn_treebank() == first


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "Not Found"), (b" some tr", "checksum"), (b"a" * 2000, "limit")]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(
    served, tmp_path, monkeypatch, content, reason
):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", 1000)
    served.clear()
    if content:
        served["/ptb.train.txt"] = content
    with pytest.raises(OSError, match=rf"http.*/ptb\.train\.txt .*{reason}.*save it as") as error:
        datasets.penn_treebank()
    assert str(tmp_path / "ptb" / "ptb.train.txt") in str(error.value)
    assert not files_in(tmp_path)


def test_a_login_page_is_not_kept_as_tatoeba(served, tmp_path):
    served["/fra-eng.zip"] = b"<html>Please sign in</html>"
    with pytest.raises(OSError, match="another file"):
        datasets.tatoeba()
    assert not files_in(tmp_path)


def test_another_edition_of_tatoeba_loads_and_is_split_by_source(served):
    pairs = [(f"Go {n}{end}", f"Va {n % 1500}.") for n in range(2000) for end in ".!"]
    served["/fra-eng.zip"] = tatoeba_archive(pairs)
    with pytest.warns(UserWarning, match="figures will differ"):
        forward, backward = datasets.tatoeba(), datasets.tatoeba("fr", "en")
    for part, bucket in [(forward.test, 0), (forward.validation, 1)]:
        numbers = {n for n in range(2000) if int(sha256(b"go%d" % n)[:8], 16) % 100 == bucket}
        assert list(part) == [pair for index, pair in enumerate(pairs) if index // 2 in numbers]
    assert len(forward.train + forward.validation + forward.test) == len(pairs)
    assert backward.train == forward.train.reversed()
    assert set(backward.test.sources) == set(forward.test.targets) - set(forward.train.targets)
    assert 0 < len(backward.test) < len(forward.test)


def test_multi30k_fetches_only_the_languages_asked_for(served, monkeypatch):
    digests = {part: {} for part in published.MULTI30K_SHA256}
    for part in digests:
        for language in ("de", "en"):
            text = f"{part} in {language}\n".encode()
            served[f"/{part}.{language}.gz"] = gzip.compress(text)
            digests[part][language] = sha256(text)
    monkeypatch.setattr(published, "MULTI30K_SHA256", digests)
    assert list(datasets.multi30k("de", "en").validation) == [("val in de", "val in en")]


def test_a_folder_of_ones_own_is_never_written_to(served, tmp_path, monkeypatch):
    monkeypatch.setenv("KERASMT_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"KERASMT_DATA.*ptb\.train\.txt"):
        datasets.penn_treebank()
    assert not files_in(tmp_path)


@pytest.mark.parametrize("languages", [("en", "en"), ("en", "it")])
@pytest.mark.parametrize("load", [datasets.tatoeba, datasets.multi30k])
def test_unknown_languages_are_refused(served, load, languages):
    with pytest.raises(ValueError, match="two of en, fr"):
        load(*languages)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_real_data_sets_have_their_published_sizes(real_data):
    def parts(data):
        return data.train, data.validation, data.test

    for target in ("fr", "de"):
        assert list(map(len, parts(datasets.multi30k(target=target)))) == [29_000, 1014, 1000]
    words = [sum(len(line.split()) for line in part) for part in parts(datasets.penn_treebank())]
    assert words == [887_521, 70_390, 78_669]
    assert sum(map(len, parts(datasets.tatoeba()))) == 167_130
