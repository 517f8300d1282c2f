"""Let ``match``, ``tgt_type`` and ``expr_form`` all name the type of a target.

Salt reads only ``match`` in a top file, and only ``tgt_type`` in orchestration
and reactors. It drops the other words without a message. In a file that starts
with ``#!jinja|yaml|saltgate``, each becomes the word that Salt reads there.
"""

from __future__ import annotations

import copy
from typing import Any

# Not SaltRenderError, which Salt only logs for a state top, and then reads the file as empty.
from salt.exceptions import CommandExecutionError

KEYWORDS = ("tgt_type", "expr_form", "match")


def render(document: Any, saltenv: str = "base", sls: str = "", **kwargs: Any) -> Any:
    """Rewrite the keywords in what the renderer before this one has parsed.

    A reactor passes its event as the keyword arguments ``tag`` and ``data``.
    """
    if not document:
        return {}
    if not isinstance(document, dict):
        raise CommandExecutionError("the saltgate renderer takes a mapping: put it last, as in #!jinja|yaml|saltgate")
    if "tag" in kwargs:
        return _map(document, lambda name, body: _declaration(name, body, reactor=True))
    if not sls:
        # Salt names no SLS for a top file, nor for the file of state.template.
        document = _map(document, lambda _, targets: _map(targets, _top_entry))
    if kwargs.get("_pillar_rend"):
        return document
    return _map(document, _state)


def _map(mapping: Any, change: Any) -> Any:
    """Copy a mapping with changed values. YAML anchors share objects, so none is edited."""
    if not isinstance(mapping, dict):
        return mapping
    changed = copy.copy(mapping)
    for key, value in mapping.items():
        changed[key] = change(key, value)
    return changed


def _top_entry(target: Any, items: Any) -> Any:
    if not isinstance(items, list) or _has(items, "tgt"):
        return items
    items = [_within(item, "subfilter", lambda targets: _map(targets, _top_entry)) for item in items]
    return _rewrite(items, "match", f"the target {target!r}")


def _state(name: Any, body: Any) -> Any:
    return _map(body, _declaration) if name == "extend" else _declaration(name, body)


def _declaration(name: Any, body: Any, *, reactor: bool = False) -> Any:
    """Rewrite the calls of one ID that take a target."""

    def rewrite(arguments: Any) -> Any:
        return _rewrite(arguments, "tgt_type", f"the ID {name!r}")

    def rewrite_beside_target(arguments: Any) -> Any:
        return rewrite(arguments) if _has(arguments, "tgt") else arguments

    def rewrite_names(names: Any) -> Any:
        return [_map(item, lambda _, own: rewrite(own)) for item in names] if isinstance(names, list) else names

    def call(function: Any, arguments: Any) -> Any:
        if not isinstance(arguments, list):
            return arguments
        # The function is in the key, or is the one plain word among the arguments.
        module, *words = [*str(function).split("."), *(item for item in arguments if isinstance(item, str))]
        if module in ("local", "cmd") if reactor else module == "salt" and words in (["state"], ["function"]):
            return rewrite([_within(item, "names", rewrite_names) for item in arguments])
        if reactor and module == "runner":
            return rewrite_beside_target([_within(item, "args", rewrite_beside_target) for item in arguments])
        if not reactor and module == "salt" and words in (["runner"], []):
            return rewrite_beside_target(arguments)
        return arguments

    return _map(body, call)


def _within(item: Any, key: str, change: Any) -> Any:
    return _map(item, lambda name, value: change(value) if name == key else value)


def _has(arguments: Any, key: str) -> bool:
    return any(isinstance(item, dict) and key in item for item in _items(arguments))


def _items(arguments: Any) -> list[Any]:
    return arguments if isinstance(arguments, list) else [arguments]


def _rewrite(arguments: Any, word: str, where: str) -> Any:
    """Replace the keywords in a list of arguments, or a mapping of them, by one word."""
    items = _items(arguments)
    # As in Salt, the last use of a word counts.
    given = {key: item[key] for item in items if isinstance(item, dict) for key in item if key in KEYWORDS}
    if set(given) <= {word}:
        return arguments
    types = {key: value for key, value in given.items() if value not in (None, "")}
    first = next(iter(types.values()), None)
    if any(value != first for value in types.values()):
        listed = " and ".join(f"{key}: {value}" for key, value in types.items())
        raise CommandExecutionError(f"{where} has {listed}, which disagree; keep one of them")
    chosen = {word: first} if types else {}
    if isinstance(arguments, dict):
        return {**_without_keywords(arguments), **chosen}
    kept = [_without_keywords(item) if isinstance(item, dict) else item for item in items]
    return [item for item in (*kept, chosen) if item != {}]


def _without_keywords(item: dict[Any, Any]) -> dict[Any, Any]:
    kept = copy.copy(item)
    for key in KEYWORDS:
        kept.pop(key, None)
    return kept
