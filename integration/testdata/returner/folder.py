"""A whole job cache, built on the extension's helper. It keeps each job as JSON files in a folder."""

from __future__ import annotations

import json
import pathlib
from typing import Any

import salt.utils.atomicfile
import salt.utils.jid
import saltgate_jobs

# Salt's loader sets this after the import.
# ruff: noqa: F821
__opts__: dict[str, Any]


def _root() -> pathlib.Path:
    return pathlib.Path(__opts__["cachedir"], "folder")


def _write(path: pathlib.Path, record: dict[str, Any]) -> None:
    text = json.dumps(record)
    path.parent.mkdir(parents=True, exist_ok=True)
    with salt.utils.atomicfile.atomic_open(str(path), "w") as file:
        file.write(text)


def prep_jid(nocache: bool = False, passed_jid: str | None = None) -> str:
    return passed_jid or str(salt.utils.jid.gen_jid(__opts__))


def save_load(jid: str, load: dict[str, Any], minions: list[str] | None = None) -> None:
    kept = saltgate_jobs.load_to_store(load, minions)
    if kept is not None:
        _write(_root() / f"{jid}.json", kept)


def returner(ret: dict[str, Any]) -> None:
    _write(
        _root() / ret["jid"] / f"{ret['id']}.json", saltgate_jobs.return_to_store(ret)
    )


def get_jids() -> dict[str, Any]:
    return saltgate_jobs.get_jids(
        (path.stem, path.read_text()) for path in _root().glob("*.json")
    )


def get_load(jid: str) -> dict[str, Any]:
    path = _root() / f"{jid}.json"
    return saltgate_jobs.get_load(
        path.read_text() if salt.utils.jid.is_jid(jid) and path.exists() else None
    )


def get_jid(jid: str) -> dict[str, Any]:
    paths = (_root() / jid).glob("*.json") if salt.utils.jid.is_jid(jid) else []
    return saltgate_jobs.get_jid((path.stem, path.read_text()) for path in paths)
