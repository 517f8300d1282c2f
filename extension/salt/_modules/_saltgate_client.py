"""A file client that takes one listing with ETags for a whole tree of files.

Salt's own client makes three requests for each file, changed or not. A listing
is used only by the call that fetched it: cp.cache_master, cp.cache_dir,
cp.get_dir or one file.recurse. Every other call asks the master as it always
has, so it sees a file that changed a moment ago.
"""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import threading
import urllib.parse
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import salt.fileclient
import salt.utils.url
from _saltgate_etags import LISTING_PATH, VERSION, Entry, Records, store_path, summarize
from salt.exceptions import SaltReqTimeoutError

log = logging.getLogger(__name__)


def with_etags(client: Any) -> Any:
    """Wrap a client that talks to a master."""
    # On Windows a ctime is the time of creation, so a record could be stale.
    if client.opts.get("file_client", "remote") != "remote" or os.name == "nt" or not hasattr(client, "channel"):
        return client
    return Client(client)


def details(client: Any, saltenv: str, prefix: str) -> dict[str, dict[str, Any]]:
    """Return the answer of cp.list_master detail=True."""
    start = prefix.strip("/")
    listed = _fetch(client, saltenv, start, times=True)
    if listed is None:
        entries = [Entry(path, "d") for path in client.dir_list(saltenv, prefix)]
        entries += [Entry(path, "f") for path in client.file_list(saltenv, prefix)]
    else:
        if start and prefix.endswith("/") and listed.keeps_slash:
            start += "/"
        entries = [entry for entry in summarize(listed.entries)[1:] if entry.path.startswith(start)]
    # Where a name is both, the file comes later and takes the key.
    return {e.path: {"Time": e.time, "ETag": e.etag, "Size": e.size, "Type": e.type} for e in entries}


class Answer(NamedTuple):
    """A master's entries, and whether its own lists keep the slash that ends a prefix."""

    entries: list[Entry]
    keeps_slash: bool


def _fetch(client: Any, saltenv: str, prefix: str, *, times: bool = False) -> Answer | None:
    """Ask for a listing. A master that cannot give this version of it gives None."""
    if not hasattr(client, "channel"):
        return None
    entries: list[Entry] = []
    options = {"version": VERSION, "prefix": prefix, "start": "", **({"times": 1} if times else {})}
    while True:
        query = urllib.parse.urlencode(options, quote_via=urllib.parse.quote)
        found = client.channel.send({"cmd": "_file_find", "saltenv": saltenv, "path": f"{LISTING_PATH}?{query}"})
        answer = found.get("saltgate") if isinstance(found, dict) else None
        if not answer or answer["version"] != VERSION:
            return None
        entries += map(Entry._make, answer["entries"])
        if answer["next"] is None:
            return Answer(entries, answer.get("keeps_slash", False))
        options["start"] = answer["next"]


class Listing(NamedTuple):
    """The files under one prefix, and the ETags of their copies in the cache."""

    saltenv: str
    files: dict[str, Entry]
    records: Records


class Recursion(threading.local):
    """The listing of this thread's latest file.recurse, and that call's frame."""

    frame: FrameType | None = None
    listing: Listing | None = None


_recursion = Recursion()


def _recurse_frame() -> FrameType | None:
    """Find the file.recurse that is calling. Salt has no hook at the end of a state."""
    frame: FrameType | None = sys._getframe()
    while frame and not (frame.f_code.co_name == "recurse" and frame.f_globals["__name__"].endswith(".states.file")):
        frame = frame.f_back
    return frame


class Client(salt.fileclient.RemoteClient):  # type: ignore[misc]
    """Salt's client, on the connection of the one that it wraps."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._listing: Listing | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    @property
    def channel(self) -> Any:
        """Where Salt's own is a property, it would open a second connection that nothing closes."""
        return self._inner.channel

    def __exit__(self, *details: object) -> None:
        self._inner.__exit__(*details)

    def _refresh_channel(self) -> Any:
        return self._inner._refresh_channel()

    def cache_master(self, saltenv: str = "base", *args: Any, **kwargs: Any) -> Any:
        with self._listed(saltenv, ""):
            return super().cache_master(saltenv, *args, **kwargs)

    def cache_dir(self, path: str, saltenv: str = "base", *args: Any, **kwargs: Any) -> Any:
        with self._listed(saltenv, self._check_proto(path)):
            return super().cache_dir(path, saltenv, *args, **kwargs)

    def get_dir(self, path: str, dest: str = "", saltenv: str = "base", *args: Any, **kwargs: Any) -> Any:
        with self._listed(saltenv, self._check_proto(path)):
            return super().get_dir(path, dest, saltenv, *args, **kwargs)

    @contextlib.contextmanager
    def _listed(self, saltenv: str, folder: str) -> Iterator[None]:
        prefix = folder.strip("/")
        self._listing = listing = self._list(saltenv, prefix, store_path(self.opts["cachedir"], "cached", str(saltenv)))
        try:
            yield
        finally:
            self._listing = None
            if listing:
                listing.records.save(prefix, listing.files)

    def _list(self, saltenv: str, prefix: str, store: str | None = None) -> Listing | None:
        try:
            answer = _fetch(self, str(saltenv), prefix)
        except SaltReqTimeoutError as error:
            log.warning("saltgate got no listing, and asks for each file: %s", error)
            return None
        if answer is None:
            return None
        return Listing(saltenv, {entry.path: entry for entry in answer.entries if entry.type == "f"}, Records(store))

    def file_list(self, saltenv: str = "base", prefix: str = "") -> Any:
        if self._listing:
            return list(self._listing.files)
        # file.recurse first lists the whole environment, and then its folder.
        frame = _recurse_frame() if prefix else None
        if frame and frame is not _recursion.frame:
            _recursion.frame, _recursion.listing = frame, self._list(saltenv, prefix.strip("/"))
        # Its names stay Salt's, which agree with the lists of links and folders that it also reads.
        return super().file_list(saltenv, prefix)

    def _entry(self, url: str, saltenv: str) -> tuple[Entry, Records] | None:
        """Look a URL up in the listing of the call in progress."""
        listing = self._listing
        if not listing and _recursion.listing and _recurse_frame() is _recursion.frame:
            listing = _recursion.listing
        if not listing or not url.startswith("salt://"):
            return None
        path, own_saltenv = salt.utils.url.parse(url)
        entry = listing.files.get(path)
        # The master reads what follows a "?" as options, and finds another file.
        if not entry or not entry.etag or "?" in path or (own_saltenv or saltenv) != listing.saltenv:
            return None
        return entry, listing.records

    def hash_file(self, path: str, saltenv: str = "base") -> Any:
        found = self._entry(path, saltenv)
        return {"hash_type": "sha256", "hsum": found[0].etag} if found else super().hash_file(path, saltenv)

    def hash_and_stat_file(self, path: str, saltenv: str = "base") -> Any:
        found = self._entry(path, saltenv)
        if not found:
            return super().hash_and_stat_file(path, saltenv)
        return self.hash_file(path, saltenv), None if found[0].mode is None else [found[0].mode]

    def get_file(
        self,
        path: str,
        dest: str | None = "",
        makedirs: bool = False,
        saltenv: str = "base",
        gzip: int | None = None,
        cachedir: str | None = None,
    ) -> Any:
        found = self._entry(path, saltenv)
        if found:
            entry, records = found
            copy = dest or os.path.normpath(f"{self.get_cachedir(cachedir)}/files/{saltenv}/{entry.path}")
            described = (Records() if dest else records).describe(entry.path, copy)
            if described and described[0] == entry.etag:
                return copy
        return super().get_file(path, dest, makedirs, saltenv, gzip, cachedir)
