"""`kerasmt generate`: text from a language model."""

from typing import Annotated

import typer

from kerasmt.cli.console import one_line
from kerasmt.cli.loading import Model, load_model


def generate(
    model: Model,
    prompts: Annotated[
        list[str] | None, typer.Argument(metavar="[PROMPT ...]", help="How sentences begin.")
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Lines for each prompt.")] = 1,
    max_length: Annotated[int, typer.Option(min=1, help="The most tokens to add.")] = 100,
    temperature: Annotated[float, typer.Option(help="Below 1 is more cautious.")] = 1.0,
    top_k: Annotated[int | None, typer.Option(min=1, help="Draw from this many tokens.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats the draws.")] = None,
) -> None:
    """Draw sentences from a language model, one a line."""
    repeated = [prompt for prompt in prompts or [""] for _ in range(count)]
    texts = load_model(model, "generate").generate(
        repeated, max_length=max_length, temperature=temperature, top_k=top_k, seed=seed
    )
    print(*map(one_line, texts), sep="\n")
