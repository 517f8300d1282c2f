"""
Builds the answers of a job cache in the one format that the jobs runner and saltgate read whole.

A returner imports it as ``saltgate_jobs``. What it passes as "stored" may be a dict, or its JSON as text or bytes.
"""

from __future__ import annotations

import base64
import json
import logging
from typing import Any, Iterable, Iterator, Mapping

import salt.utils.jid

log = logging.getLogger(__name__)

LOAD_FIELDS = ("jid", "fun", "arg", "tgt", "tgt_type", "user", "metadata", "Minions")
RETURN_FIELDS = ("return", "retcode", "success", "out", "schedule", "_stamp")


def load_to_store(load: Mapping[str, Any], minions: Iterable[str] | None = None) -> dict[str, Any] | None:
    """
    Give what ``save_load`` should store: no key, token or password of the login, and who was targeted.

    Salt also calls ``save_load`` with every return. For those this gives None, so that the job's load stays.
    """
    if load.get("cmd") == "_return":
        if "tgt" not in load and "schedule" not in load:
            return None
        # salt-call or a schedule ran the job, and this is the only load that it gets.
        load, minions = {**load, "tgt": load["id"], "tgt_type": "glob"}, [load["id"]]
    kept = get_load(load)
    if minions is not None:
        kept["Minions"] = sorted(minions)
    return {name: _plain(field) for name, field in kept.items()}


def return_to_store(ret: Mapping[str, Any]) -> dict[str, Any]:
    """
    Give what ``returner`` should store. JSON can hold all of it, so that no answer is lost and taken for silence.

    Bytes become ``{"$bytes": BASE64}``, and any other value or key that JSON lacks becomes text.
    """
    return {name: _plain(ret[name]) for name in RETURN_FIELDS if name in ret}


def get_load(stored: Any) -> dict[str, Any]:
    """Give the answer of ``get_load`` from a job's stored load, or from None for a job that is not there."""
    load = _decode(stored)
    fields = {"arg": load.get("fun_args"), "tgt_type": load.get("expr_form")}
    if isinstance(load.get("kwargs"), dict):
        fields["metadata"] = load["kwargs"].get("metadata")
    fields.update(load)
    return {name: fields[name] for name in LOAD_FIELDS if fields.get(name) is not None}


def get_jids(stored: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    """Give the answer of ``get_jids`` from each jid with its stored load."""
    jobs = {}
    for jid, record in _readable(stored):
        load = get_load(record)
        try:
            jobs[jid] = salt.utils.jid.format_jid_instance(jid, load)
        except (IndexError, TypeError, ValueError):
            log.warning("Skipping %r in the job cache: it is no job", jid)
            continue
        # With these in the listing, saltgate needs no call of get_load for each job.
        if "Minions" in load:
            jobs[jid]["Minions"] = load["Minions"]
    return jobs


def get_jid(stored: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    """Give the answer of ``get_jid`` from each minion's id with its stored return."""
    return {minion: return_to_store(ret) for minion, ret in _readable(stored)}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


def _readable(stored: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Decode each record. A bad one is skipped, so that it cannot hide the others."""
    for name, record in dict(stored).items():
        decoded = _decode(record)
        if decoded:
            yield name, decoded
        else:
            log.warning("Skipping %r in the job cache: it cannot be decoded", name)


def _decode(stored: Any) -> dict[str, Any]:
    if isinstance(stored, (str, bytes)):
        try:
            stored = json.loads(stored)
        except ValueError:
            return {}
    return dict(stored) if isinstance(stored, Mapping) else {}
