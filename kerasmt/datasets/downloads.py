"""Finding a published file: in the user's own folder, in the cache, or on the network."""

import hashlib
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from kerasmt._support.atomic import replacing_file
from kerasmt.corpora import CorpusError
from kerasmt.corpora.files import find_document

MAX_DOWNLOAD_BYTES = 100_000_000
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PublishedFile:
    folder: str
    url: str
    sha256: str  # of the unpacked text, so that packing it again changes nothing
    has_editions: bool = False

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def fetch(file: PublishedFile) -> Path:
    """The path of `file`, which is downloaded first unless `KERASMT_DATA` names a folder."""
    own_folder = os.environ.get("KERASMT_DATA")
    root = own_folder or os.environ.get("KERASMT_CACHE") or user_cache_path("kerasmt")
    folder = Path(root, file.folder).expanduser()
    plain = file.name.removesuffix(".gz")
    path = next((one for one in (folder / f"{plain}.gz", folder / plain) if one.is_file()), None)
    if path is None:
        path = folder / file.name
        if own_folder:
            raise FileNotFoundError(
                f"KERASMT_DATA is set, but {path} does not exist. "
                f"Save {file.url} there, or unset KERASMT_DATA to have it downloaded."
            )
        _download(file, path)
    if _digest(path) != file.sha256:
        warnings.warn(
            f"{path} is not the edition that kerasmt was measured on, so figures will differ.",
            stacklevel=3,
        )
    return path


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for block in find_document(path).blocks():
        digest.update(block)
    return digest.hexdigest()


def _download(file: PublishedFile, path: Path) -> None:
    try:
        with replacing_file(path) as partial:
            _save(file.url, partial)
            _verify(file, partial)
    except OSError as error:
        raise OSError(
            f"Could not download {file.url} ({getattr(error, 'reason', error)}). "
            f"Fetch it by other means and save it as {path}."
        ) from None


def _save(url: str, path: Path) -> None:
    # These load the TLS library, which would slow the start of every command.
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            if path.write_bytes(response.read(MAX_DOWNLOAD_BYTES + 1)) > MAX_DOWNLOAD_BYTES:
                raise OSError(f"it is over the limit of {MAX_DOWNLOAD_BYTES // 10**6} MB")
    except HTTPError as error:
        error.close()  # it holds the connection
        raise
    except HTTPException as error:
        raise OSError("the server broke off") from error


def _verify(file: PublishedFile, path: Path) -> None:
    try:
        digest = _digest(path)
    except CorpusError as error:
        raise OSError("what arrived is damaged, or is another file") from error
    if digest != file.sha256 and not file.has_editions:
        raise OSError("what arrived has the wrong SHA-256 checksum")
