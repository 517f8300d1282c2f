"""A file server backend that describes the files of all the others.

It has no environments and serves no files. A minion reaches it by asking for one
reserved path, whose answer carries a listing with sizes, times and ETags. The
saltgate runner calls ``listing`` and ``content`` directly.
"""

from __future__ import annotations

import functools
import time
import urllib.parse
from typing import IO, Any

import _saltgate_git
import salt.fileserver
from _saltgate_backends import Backends
from _saltgate_etags import LISTING_PATH, VERSION, Entry, Records, store_path

__opts__: dict[str, Any]
__utils__: Any

# A minion waits 60 s for an answer. When hashing takes longer than this, the
# answer says where to go on.
ANSWER_SECONDS = 15


def envs() -> list[str]:
    """Return no environments. Salt ignores a backend without this function."""
    return []


def find_file(path: str, saltenv: str = "base", **options: str) -> dict[str, Any]:
    """Answer a request for LISTING_PATH, and find nothing else.

    The options are ``version``, ``prefix``, ``start`` (the first path wanted) and
    ``times`` (also work out the times of gitfs files).
    """
    if path != LISTING_PATH or options.get("version") != str(VERSION):
        return {"path": "", "rel": ""}
    prefix, start = (urllib.parse.unquote(options.get(name, "")) for name in ("prefix", "start"))
    entries, rest = listing(saltenv, prefix, start, times="times" in options, seconds=ANSWER_SECONDS)
    answer = {"version": VERSION, "entries": [list(entry) for entry in entries], "next": rest}
    answer["keeps_slash"] = _keeps_slash()
    return {"path": path, "rel": path, "saltgate": answer}


def listing(
    saltenv: str,
    prefix: str = "",
    start: str = "",
    *,
    times: bool,
    seconds: float = float("inf"),
    backend: list[str] | None = None,
) -> tuple[list[Entry], str | None]:
    """Return the entries from start on, and the next start if the time ran out.

    Directories come without size and ETag, which ``summarize`` adds.
    """
    backends = _backends(saltenv, backend)
    listed = backends.entries(prefix)
    records = _records(store_path(__opts__["cachedir"], "served", saltenv, *backends.names))
    deadline = time.monotonic() + seconds
    entries: list[Entry] = []
    rest = None
    for entry in listed:
        if entry.path < start:
            continue
        if entries and time.monotonic() > deadline and entry.path != entries[-1].path:
            rest = entry.path
            break
        entries.append(backends.describe(entry, records) if entry.type == "f" else entry)
    records.save(prefix, {entry.path for entry in listed})
    if times and "gitfs" in backends.names:
        entries = _with_commit_times(entries, saltenv)
    return entries, rest


def content(saltenv: str, path: str, backend: list[str] | None = None) -> IO[bytes] | None:
    """Open the content that is served for a literal path."""
    return _backends(saltenv, backend).open(path)


def _keeps_slash() -> bool:
    """Tell whether this Salt keeps the slash that ends a prefix, so that d/ leaves out d2/."""
    matches = getattr(salt.fileserver, "_matches_prefix", None)
    return matches is not None and not matches("d2/f", "d/")


def _backends(saltenv: str, chosen: list[str] | None) -> Backends:
    names = [name for name in __opts__["fileserver_backend"] if not chosen or name in chosen]
    return Backends(__opts__, __utils__.loader(), saltenv, names)


@functools.lru_cache(maxsize=8)
def _records(store: str) -> Records:
    """Keep records in the worker, so that a small listing does not read a large store."""
    return Records(store)


def _with_commit_times(entries: list[Entry], saltenv: str) -> list[Entry]:
    # gitfs has no public way to its remotes.
    gitfs = __utils__.loader()["gitfs.envs"].__globals__["_gitfs"]()
    known = _saltgate_git.commit_times(gitfs.remotes, saltenv)
    return [
        entry._replace(time=known.get(entry.path)) if entry.backend == "gitfs" and entry.etag else entry
        for entry in entries
    ]
