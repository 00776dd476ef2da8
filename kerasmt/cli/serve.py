"""`kerasmt serve`: LibreTranslate's API, and a page."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from kerasmt.cli.loading import load_model
from kerasmt.runtime.folder import light_presets


def serve(
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME_OR_PATH",
            help="A name in the zoo, a folder or a file: one for each pair of languages. "
            "By default, both general presets.",
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port to listen on. 0 takes a free one.")] = 5000,
    api_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", envvar="KERASMT_API_KEY", help="What clients must send."),
    ] = None,
    no_api_key: Annotated[
        bool, typer.Option("--no-api-key", help="Let in anyone who can reach --host.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name to answer to, as behind a proxy."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A site whose pages may call the server, or * for any."),
    ] = None,
    languages: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="SOURCE TARGET", help="Those of a model that was saved without any."),
    ] = None,
    prose: Annotated[
        bool | None,
        typer.Option(
            "--prose/--raw",
            help="Use the prose layer for all plain text, or for none. By default, a model that "
            "was saved without it gets it only for several sentences.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Serve a page, and the API that clients of LibreTranslate speak."""
    from kerasmt import server

    server.serve(
        _translators(model or light_presets(), languages),
        host,
        port,
        api_key=api_key,
        no_api_key=no_api_key,
        allow_hosts=allow_host or (),
        allow_origins=allow_origin or (),
        prose=prose,
    )


def _translators(names: list[str], languages: tuple[str, str] | None) -> Iterator[Any]:
    """As a generator, it loads nothing until the server has accepted its other options."""
    from kerasmt.prose.languages import checked_languages

    languages = checked_languages(languages)
    loaded = [load_model(name, "translate") for name in names]
    for translator in loaded:
        translator.languages = getattr(translator, "languages", None) or languages
    if languages and all(each.languages != languages for each in loaded):
        raise ValueError("--languages is for a model that has none, and these have their own.")
    yield from loaded
