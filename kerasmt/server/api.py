"""What each route does. A method that has an `asked` argument answers POST, and any other GET."""

import tempfile
import threading
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse

from kerasmt import documents
from kerasmt.server import limits, messages
from kerasmt.server.alignment import aligned
from kerasmt.server.downloads import Downloads
from kerasmt.server.files import Written, translate_upload
from kerasmt.server.pairs import Pairs, named
from kerasmt.server.texts import translate_texts
from kerasmt.server.workers import Workers

_TYPING_MILLISECONDS = 150


class Api:
    def __init__(self, pairs: Pairs, needs_key: bool) -> None:
        self._pairs, self._needs_key = pairs, needs_key
        self._workers, self.downloads = Workers(), Downloads()
        self._open_files = threading.Semaphore(limits.OPEN_FILES)

    async def translate(
        self, request: Request, asked: messages.TranslateRequest
    ) -> messages.Translated:
        """Translate a text, or a list of them. The fields may also stand in the query string."""
        work = partial(translate_texts, self._pairs, asked)
        return await self._workers.run(work, request, asked.characters > limits.SHORT_CHARACTERS)

    async def detect(
        self, request: Request, asked: messages.DetectRequest
    ) -> list[messages.Detection]:
        """Tell the three likeliest languages of a text."""
        work = partial(self._pairs.detect, " ".join(asked.texts))
        return await self._workers.run(work, request, is_long=False)

    async def align(
        self, request: Request, asked: messages.AlignRequest
    ) -> list[messages.AlignedWord]:
        """Tell which words of a sentence each word of its translation came from."""

        def work() -> list[messages.AlignedWord]:
            translator = self._pairs.translator(*map(self._pairs.tag, (asked.source, asked.target)))
            return aligned(translator, asked.q, asked.translation)

        return await self._workers.run(work, request, is_long=True)

    async def translate_file(
        self, request: Request, asked: messages.FileRequest
    ) -> messages.TranslatedFile:
        """Translate a file, and tell where to download the translation."""

        def work() -> Written:
            with self._open_files:
                return translate_upload(self._pairs, asked, Path(folder))

        self.downloads.check_room()
        with tempfile.TemporaryDirectory(dir=self.downloads.folder) as folder:
            written = await self._workers.run(work, request, is_long=True)
            name = self.downloads.keep(written.path)
        url = request.url_for(self.download_file.__name__, name=name)
        return messages.TranslatedFile(str(url), written.warnings, written.detected)

    async def download_file(self, request: Request) -> FileResponse:
        """Download a translated file."""
        return self.downloads.response(request.path_params["name"])

    async def languages(self, request: Request) -> list[messages.ServedLanguage]:
        """List the languages, each with those that it can be translated into."""
        return self._pairs.languages()

    async def settings(self, request: Request) -> messages.FrontendSettings:
        """Tell a page the server's limits and abilities."""
        source, target = map(named, self._pairs.first)
        return messages.FrontendSettings(
            char_limit=limits.TEXT_CHARACTERS,
            file_limit=limits.FILE_BYTES,
            frontend_timeout=_TYPING_MILLISECONDS,
            api_keys=self._needs_key,
            key_required=self._needs_key,
            suggestions=False,
            files_translation=True,
            supported_files_format=sorted(documents.EXTENSIONS),
            language={"source": source, "target": target},
        )

    async def health(self, request: Request) -> messages.Health:
        """Tell that the server is running."""
        return messages.Health("ok")
