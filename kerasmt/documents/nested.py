"""Catalogues of nested keys, as JSON and YAML both hold them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from kerasmt.documents import plurals
from kerasmt.documents.job import Job
from kerasmt.documents.messages import Message, Messages
from kerasmt.documents.names import is_language

Tree = Any  # mappings that have `move_to_end`, lists, and scalars

# As Rails names a plural's forms, or i18next: `one` and `other`, or `item_one` and `item_other`.
_FORM = re.compile(rf"(.*_|)({'|'.join(plurals.CATEGORIES)})")


def _items(node: Tree) -> list[tuple[Any, Tree]]:
    """Not what a YAML mapping inherits, and not ARB's notes, whose keys begin with @."""
    if isinstance(node, list):
        return list(enumerate(node))
    items = getattr(node, "non_merged_items", node.items)() if isinstance(node, dict) else ()
    return [(key, value) for key, value in items if not str(key).startswith("@")]


def _child(node: Tree, key: Any) -> Tree:
    if isinstance(node, list):
        return node[key] if isinstance(key, int) and key < len(node) else None
    return node.get(key) if isinstance(node, dict) else None


def _leaves(node: Tree, path: tuple = ()) -> Iterator[tuple[tuple, str]]:
    if isinstance(node, str):
        yield path, node
    for key, value in _items(node):
        yield from _leaves(value, (*path, key))


def language_of(tree: Tree) -> tuple[str, Tree]:
    """That of a single key round the whole, as in Rails, or ARB's. The messages come with it."""
    if not isinstance(tree, dict):
        return "", tree
    if (
        len(tree) == 1
        and is_language(key := next(iter(tree)))
        and isinstance(tree[key], dict | None)
    ):
        return key, tree[key]
    return str(tree.get("@@locale", "")), tree


def messages_in(tree: Tree) -> dict[object, str]:
    return {path: str(text) for path, text in _leaves(language_of(tree)[1])}


def _reorder(mapping: Tree, keys: list[Any]) -> None:
    if keys != list(mapping):
        for key in keys:
            mapping.move_to_end(key)


def _is_blank(value: Tree) -> bool:
    return value is None or value == ""


def _has_every_form(done: Tree, prefix: str) -> bool:
    """Tools that extract messages add a language's further forms as empty ones."""
    if _is_blank(_child(done, f"{prefix}other")):
        return False
    return not any(_is_blank(done.get(prefix + name, name)) for name in plurals.CATEGORIES)


def _clashes(existing: Tree, new: Tree) -> bool:
    """As when a message has become a plural, whose forms then have nowhere to go."""
    kinds = (dict, list)
    is_other = any(isinstance(new, kind) and not isinstance(existing, kind) for kind in kinds)
    return is_other and not _is_blank(existing)


def _merged(existing: Tree, new: Tree) -> Tree:
    """All that `existing` holds stays. A new key comes after the one that it follows in `new`."""
    if isinstance(existing, list) and isinstance(new, list):
        for at, (own, other) in enumerate(zip(existing, new, strict=False)):
            existing[at] = _merged(own, other)
        existing.extend(new[len(existing) :])
    elif isinstance(existing, dict) and isinstance(new, dict):
        after: dict[Any, list[Any]] = {None: [], **{key: [key] for key in existing}}
        last = None
        for key, value in new.items():
            if key in after:
                last = key
            else:
                after[last].append(key)
            if (merged := _merged(existing.get(key), value)) is not existing.get(key, after):
                existing[key] = merged
        _reorder(existing, [key for keys in after.values() for key in keys])
    return new if _is_blank(existing) else existing


class Catalogue:
    """`scalar` makes what stands for a translation, from what stood for its source."""

    def __init__(
        self,
        job: Job,
        tree: Tree,
        existing: tuple[str, Tree] | None,
        is_text: Callable[[Any], bool] = lambda value: isinstance(value, str),
        scalar: Callable[[Any, str], Any] = lambda source, text: text,
    ) -> None:
        self._job, self._tree, self._is_text, self._scalar = job, tree, is_text, scalar
        self._language, self._root = language_of(tree)
        if (
            isinstance(tree, dict)
            and job.source in tree
            and sum(map(is_language, tree)) == len(tree) > 1
        ):
            raise ValueError(f"{job.name} holds several languages. Give the source's alone.")
        job.states(job.name, source=self._language)
        name = existing[0] if existing else ""
        self._existing: Tree = existing[1] if existing else None
        language, self._done = language_of(self._existing)
        job.states(name, target=language)
        self._messages = Messages(job, messages_in(tree).values())
        self._changes: dict[tuple[int, Any], tuple[Tree, Message]] = {}
        self._plurals: dict[tuple[int, str], tuple[Tree, dict[str, Message]]] = {}
        self._walk(self._root, self._done, "")

    def _walk(self, node: Tree, done: Tree, path: str) -> None:
        groups = self._plural_groups(node)
        for prefix, forms in groups.items():
            found = {}
            if _has_every_form(done, prefix):
                self._job.kept += 1
            elif (id(node), prefix) not in self._plurals:
                place = f"key {path}{prefix}".rstrip("._")
                is_ordinal = prefix.endswith("_ordinal_")
                found = self._messages.by_category(place, forms, is_ordinal=is_ordinal)
            if found or (id(node), prefix) not in self._plurals:
                self._plurals[id(node), prefix] = node, found
        in_groups = {prefix + name for prefix, forms in groups.items() for name in forms}
        for key, value in _items(node):
            if key in in_groups or (id(node), key) in self._changes:  # an alias comes again
                continue
            if _clashes(own := _child(done, key), value):
                self._job.leave(f"key {path}{key}", "the output has another kind of value there")
            elif not self._is_text(value):
                self._walk(value, own, f"{path}{key}.")
            elif _is_blank(own):
                message = self._messages.add(f"key {path}{key}", str(value))
                self._changes[id(node), key] = node, message
            else:
                self._job.kept += 1

    def _plural_groups(self, node: Tree) -> dict[str, dict[str, str]]:
        groups: dict[str, dict[str, str]] = {}
        for key, value in _items(node):
            if self._is_text(value) and (form := _FORM.fullmatch(str(key))):
                groups.setdefault(form[1], {})[form[2]] = str(value)

        def is_plural(prefix: str, forms: dict[str, str]) -> bool:
            own = plurals.categories(self._job.source or "en", prefix.endswith("_ordinal_"))
            is_counted = len(forms) > 1 or "count" in forms.get("other", "")
            return "other" in forms and is_counted and forms.keys() <= {"zero", *(own or forms)}

        return {prefix: forms for prefix, forms in groups.items() if is_plural(prefix, forms)}

    def translated(self) -> Tree:
        for (_, key), (node, message) in self._changes.items():
            if message.text != message.source:
                node[key] = self._scalar(node[key], message.text)
        self._write_plurals()
        tree, target = self._tree, self._job.target
        if self._root is not tree and target:
            tree[target] = tree.pop(self._language)
        elif self._language and target:
            tree["@@locale"] = target.replace("-", "_")
        if not self._existing:
            return tree
        if self._done is self._existing:
            return _merged(self._existing, self._root)
        self._existing[next(iter(self._existing))] = _merged(self._done, self._root)
        return self._existing

    def _write_plurals(self) -> None:
        """The new forms stand where `other` stood."""
        orders: dict[int, tuple[Tree, dict[Any, list[Any]]]] = {}
        for (_, prefix), (node, forms) in self._plurals.items():
            if id(node) not in orders:
                orders[id(node)] = node, {key: [key] for key in node}
            order, like = orders[id(node)][1], node[f"{prefix}other"]
            for name in plurals.CATEGORIES:
                order[key := prefix + name] = []
                if name in forms:
                    node[key] = self._scalar(node.get(key, like), forms[name].text)
                elif isinstance(node.get(key), str):
                    del node[key]
            order[f"{prefix}other"] = [prefix + name for name in forms]
        for node, order in orders.values():
            _reorder(node, [key for keys in order.values() for key in keys])
