"""Compiling and differentiating functions that read and assign Keras's variables, on JAX."""

import functools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import keras

from kerasmt._support.startup import refuse_forked_child
from kerasmt.kernels.tensors import Nested, Tensor

Variables = Sequence[keras.Variable]

_LEAST_ROOM = 32


def stateless(
    function: Callable[..., Nested], variables: Variables, values: list[Tensor], *arguments: Any
) -> tuple[Nested, dict[int, Tensor]]:
    """Call it as if `variables` held `values`. Return its result, and what it assigned."""
    with keras.StatelessScope(zip(variables, values, strict=True), collect_losses=True) as scope:
        before = list(map(scope.get_current_value, variables))
        result = function(*arguments)
    after = enumerate(map(scope.get_current_value, variables))
    return result, {at: value for at, value in after if value is not before[at]}


def assign(variables: Variables, changes: dict[int, Tensor]) -> None:
    for at, value in changes.items():
        variables[at].assign(value)


def gradients(
    loss_of: Callable[[], tuple[Tensor, Nested]], weights: Variables, others: Variables
) -> tuple[list[Tensor], Nested]:
    """The gradients of what `loss_of` returns first, and what it returns second."""
    variables = [*weights, *others]

    def pure(values: list[Tensor]) -> tuple[Tensor, Nested]:
        values = values + [other.value for other in others]
        (loss, rest), changes = stateless(loss_of, variables, values)
        return loss, (rest, changes)

    found, (rest, changes) = jax.grad(pure, has_aux=True)([weight.value for weight in weights])
    assign(variables, changes)
    return found, rest


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """JAX fuses whatever it compiles."""
    return function


def few_sizes(size: int, multiple: int = 1) -> int:
    """A power of two, since each shape takes seconds to compile."""
    return max(1 << (size - 1).bit_length(), multiple)


def fixed_room(room: int) -> int | None:
    return few_sizes(room, _LEAST_ROOM)


class Compiled:
    """A function with a program for each shape of its arrays, and for each value of its numbers.

    It may use the variables of `backbones` and the `others`. One whose shapes depend on values
    cannot be compiled, and runs as it is if `or_eagerly`.
    """

    def __init__(
        self,
        function: Callable[..., Nested],
        backbones: Sequence[Any],
        others: Variables = (),
        or_eagerly: bool = False,
    ) -> None:
        self._function, self._backbones, self._or_eagerly = function, backbones, or_eagerly
        self._program = jax.jit(self._pure, static_argnums=0)

        @functools.cache
        def variables(lora_ranks: tuple[int | None, ...]) -> Variables:
            every = [*(each for backbone in backbones for each in backbone.variables), *others]
            return list({id(variable): variable for variable in every}.values())

        self._variables = variables

    def __call__(self, *arguments: Any) -> Nested:
        refuse_forked_child()
        constants, values, arrays = self._inputs(arguments)
        try:
            result, changes = self._program(constants, values, arrays)
        except (TypeError, AttributeError):  # JAX needs a value, and Keras may garble its error
            if not self._or_eagerly:
                raise
            return self._function(*arguments)
        assign(self._variables(constants[0]), changes)
        return result

    def prepare(self, calls: Iterable[tuple[Any, ...]]) -> None:
        """Compile for each of these tuples of arguments, side by side."""
        with ThreadPoolExecutor() as threads:
            traced = (self._program.lower(*self._inputs(arguments)) for arguments in calls)
            list(threads.map(lambda program: program.compile(), traced))

    def _inputs(self, arguments: tuple[Any, ...]) -> tuple[Any, list[Tensor], list[Tensor]]:
        ranks = tuple(backbone.lora_rank for backbone in self._backbones)
        leaves, structure = jax.tree.flatten(arguments)
        numbers = tuple(None if hasattr(leaf, "shape") else leaf for leaf in leaves)
        arrays = [leaf for leaf in leaves if hasattr(leaf, "shape")]
        return (ranks, structure, numbers), [each.value for each in self._variables(ranks)], arrays

    def _pure(self, constants: Any, values: list[Tensor], arrays: list[Tensor]) -> Nested:
        ranks, structure, numbers = constants
        rest = iter(arrays)
        arguments = structure.unflatten(next(rest) if each is None else each for each in numbers)
        return stateless(self._function, self._variables(ranks), values, *arguments)
