import bz2
import gzip
import io
import lzma
import os
import tarfile
import threading
import zipfile

import pytest

from kerasmt.corpora import CorpusError, files, read_parallel, read_text

PAIRS = [("Good night.", "Bonne nuit."), ("It is summer.", "C'est l'été.")]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS).encode()
ENGLISH, FRENCH = ("\n".join(side).encode() for side in zip(*PAIRS, strict=True))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda content: zipped({"pairs.tsv": content}),
    "tgz": lambda content: tarred({"./pairs.tsv": content}),
}
every_packing = pytest.mark.parametrize("suffix", PACKERS)
every_archive = pytest.mark.parametrize(("suffix", "pack"), [("zip", zipped), ("tgz", tarred)])


@every_packing
def test_packed_files_read_in_place(write, tmp_path, suffix):
    path = write(f"mes données/pairs.tsv.{suffix.upper()}", PACKERS[suffix](TSV))
    assert list(read_parallel(str(path))) == PAIRS
    assert [one for one in tmp_path.rglob("*") if one.is_file()] == [path]


@every_packing
def test_a_file_cut_short_is_named(write, suffix):
    packed = PACKERS[suffix](b"".join(b"%d\t%d\n" % (n, n**3) for n in range(3000)))
    with pytest.raises(CorpusError, match=f"pairs.{suffix} is"):
        read_parallel(write(f"pairs.{suffix}", packed[: len(packed) // 2]))


@every_packing
def test_a_name_that_lies_about_packing_is_refused(write, suffix):
    with pytest.raises(CorpusError, match="name promises"):
        read_parallel(write(f"pairs.{suffix}", TSV))


@pytest.mark.parametrize("suffix", ["gz", "xz", "zip", "tgz"])
def test_unpacking_has_a_limit(write, monkeypatch, suffix):
    monkeypatch.setattr(files, "UNPACKING_ALLOWANCE", 10_000)
    with pytest.raises(CorpusError, match="unpacks to more than"):
        read_parallel(write(f"bomb.{suffix}", PACKERS[suffix](TSV * 50_000)))


def test_a_zip_over_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("pairs.tsv", TSV * 50_000)
    monkeypatch.setattr(files, "UNPACKING_ALLOWANCE", 10_000)
    with pytest.raises(CorpusError, match="unpacks to more than"):
        files.find_documents(tmp_path / "a.zip")


@every_archive
def test_packaging_beside_the_corpus_is_passed_over(write, suffix, pack):
    clutter = ["__MACOSX/x/._fra.txt", "x/_about.txt", "x/.DS_Store", "README.md", "LICENSE"]
    archive = write(f"a.{suffix}", pack(dict.fromkeys(clutter, b"\xff") | {"x/fra.txt": TSV}))
    assert list(read_parallel(archive)) == PAIRS


@every_archive
def test_members_are_chosen_by_path_or_by_ending(write, suffix, pack):
    members = {"x/a.en": ENGLISH, "x/a.fr.gz": gzip.compress(FRENCH), "x/a.ids": b"1\n2"}
    archive = write(f"a.{suffix}", pack(members))
    assert list(read_parallel(archive / "x/a.en", archive / "a.fr.gz")) == PAIRS
    assert list(read_parallel(archive, columns=("fr", "en")).reversed()) == PAIRS
    with pytest.raises(CorpusError, match=r"'x/a\.en', 'x/a\.fr\.gz'.*columns"):
        read_parallel(archive)
    with pytest.raises(CorpusError, match=r"no member 'a\.de'.*'x/a\.en'"):
        read_text(archive / "a.de")


def test_columns_give_two_files_their_direction(write):
    english, french = write("a.en", ENGLISH), write("a.fr.txt", FRENCH)
    assert list(read_parallel(french, english, columns=("English", "FR"))) == PAIRS


def test_a_link_in_an_archive_is_not_followed(write, tmp_path):
    link = tarfile.TarInfo("pairs.tsv")
    link.type, link.linkname = tarfile.SYMTYPE, str(write("private.tsv", TSV))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(CorpusError, match="no corpus"):
        read_parallel(tmp_path / "a.tar")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_reads_like_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TSV], daemon=True).start()
    assert list(read_parallel(pipe)) == PAIRS


def test_missing_and_empty_files_are_named(write, tmp_path):
    with pytest.raises(CorpusError, match=r"absent\.tsv does not exist"):
        read_parallel(tmp_path / "absent.tsv")
    with pytest.raises(CorpusError, match="is a folder"):
        read_text(tmp_path)
    for content in ["", "\n\n"]:
        with pytest.raises(CorpusError, match="is empty"):
            read_parallel(write("a.tsv", content))
        with pytest.raises(CorpusError, match="is empty"):
            read_parallel(write("a.en", content), write("a.fr", content))


def test_two_files_of_pairs_are_not_taken_for_aligned_text(write):
    with pytest.raises(CorpusError, match=r"train\.tsv is named as a file of pairs"):
        read_parallel(write("train.tsv", TSV), write("test.tsv", TSV))


def test_a_streamed_file_that_changes_is_an_error(write, streamed):
    corpus = read_parallel(path := write("a.tsv", TSV * 10_000))
    under_way = iter(corpus)
    next(under_way)
    write("a.tsv", TSV.replace(b"night", b"evening") * 10_000)
    for use in [lambda: list(under_way), lambda: list(corpus), corpus.fingerprint]:
        with pytest.raises(CorpusError, match=r"a\.tsv was changed"):
            use()
    path.unlink()
    with pytest.raises(CorpusError, match="removed"):
        list(corpus)


def test_a_streamed_corpus_survives_a_change_of_folder(write, streamed, monkeypatch, tmp_path):
    monkeypatch.chdir(write("here/a.tsv", TSV).parent)
    corpus = read_parallel("a.tsv")
    monkeypatch.chdir(tmp_path)
    assert list(corpus) == PAIRS
