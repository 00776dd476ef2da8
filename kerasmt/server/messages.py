"""The API's requests and responses. They check the input, and make the OpenAPI description."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from kerasmt.server import limits

Text = Annotated[str, Meta(min_length=1, max_length=limits.TEXT_CHARACTERS)]
Texts = Annotated[list[str], Meta(min_length=1, max_length=limits.TEXTS)]
Sentence = Annotated[str, Meta(min_length=1, max_length=limits.SENTENCE_CHARACTERS)]
Source = Annotated[str, Meta(description="A code from /languages, or auto.", examples=["en"])]
Target = Annotated[str, Meta(description="A code from /languages.", examples=["fr"])]
Terms = Annotated[dict[str, str], Meta(description="Terms to use. In a form, write it as JSON.")]
Place = Annotated[tuple[int, int], Meta(description="A start and an end, in code points.")]


class Question(Struct, kw_only=True):
    api_key: str = ""


class DetectRequest(Question):
    q: Text | Texts

    def __post_init__(self) -> None:
        if self.characters > limits.TEXT_CHARACTERS:
            raise ValueError(
                f"request ({self.characters}) exceeds text limit ({limits.TEXT_CHARACTERS})"
            )

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q

    @property
    def characters(self) -> int:
        return sum(map(len, self.texts))


class TranslateRequest(DetectRequest):
    source: Source
    target: Target
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Meta(le=limits.ALTERNATIVES)] = 0
    glossary: Terms = {}
    details: Annotated[bool, Meta(description="Return the sentences of plain text too.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.details and self.format != "text":
            raise ValueError("details needs the format text")


class AlignRequest(Question):
    q: Sentence
    translation: Sentence
    source: Source
    target: Target


class FileRequest(Question):
    file: Annotated[bytes, Meta(min_length=1, max_length=limits.FILE_BYTES)]
    source: Source
    target: Target
    filename: Annotated[str, Meta(description="By default, the upload's own.")] = ""
    glossary: Terms = {}
    columns: Annotated[list[str], Meta(description="Those of a sheet to translate.")] = []
    encoding: str = "utf-8"


class Answer(Struct, rename="camel", omit_defaults=True):
    pass


class Detection(Answer):
    confidence: Annotated[float, Meta(ge=0, le=100)]
    language: str


class TranslatedSentence(Answer):
    source: str
    text: str
    confidence: float
    warnings: list[str]


# The decoder allows one kind of list in a union, so these say less than "one for each text".
class Translated(Answer):
    """For a list of texts, each field is a list with an entry for each text."""

    translated_text: str | list[str]
    warnings: list[str | list[str]]
    detected_language: Detection | list[Detection] | None = None
    alternatives: list[str | list[str]] | None = None
    sentences: list[TranslatedSentence | list[TranslatedSentence]] | None = None


class AlignedWord(Answer):
    """A word of the translation, and the words of the source that it came from."""

    place: Place
    sources: list[Place]


class TranslatedFile(Answer):
    translated_file_url: str
    warnings: list[str]
    detected_language: Detection | None = None


class NamedLanguage(Answer):
    code: str
    name: str


class ServedLanguage(NamedLanguage):
    targets: list[str]


class FrontendSettings(Answer):
    char_limit: int
    file_limit: int
    frontend_timeout: Annotated[int, Meta(description="Milliseconds to wait after a keystroke.")]
    api_keys: bool
    key_required: bool
    suggestions: bool
    files_translation: bool
    supported_files_format: list[str]
    language: dict[Literal["source", "target"], NamedLanguage]


class Health(Answer):
    status: str


class Refusal(Answer):
    error: str
