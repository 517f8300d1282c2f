"""What the master's other file server backends list and serve in one environment."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

import salt.fileserver
from _saltgate_etags import Entry, Records, content_etag
from salt.exceptions import SaltException

log = logging.getLogger(__name__)

# Two links to a parent folder make a tree that has no end in practice.
MAX_ENTRIES = 2_000_000
# These backends find a file as a local copy, and serve that copy unchanged.
LOCAL_COPIES = frozenset({"roots", "gitfs", "minionfs", "hgfs", "svnfs", "azurefs"})


class Backends:
    """The named backends, in order, through the loader that holds them."""

    def __init__(self, opts: Mapping[str, Any], loader: Any, saltenv: str, names: list[str]) -> None:
        self._opts, self._loader, self._saltenv = opts, loader, saltenv
        self.names = [name for name in names if name != "saltgate" and f"{name}.envs" in loader]
        self._finders = [(name, loader[f"{name}.find_file"]) for name in self.names if f"{name}.find_file" in loader]

    def entries(self, prefix: str) -> list[Entry]:
        """Return each listed path that starts with prefix, sorted, with no details."""
        listed: dict[tuple[str, str], Entry] = {}
        for backend in self.names:
            for entry in self._walk_roots(prefix) if backend == "roots" else self._ask(backend):
                if not entry.path.startswith(prefix) or not _is_utf8(entry.path):
                    continue
                first = listed.setdefault(entry[:2], entry)
                if (entry.time or 0) > (first.time or 0):
                    listed[entry[:2]] = first._replace(time=entry.time)
                if len(listed) > MAX_ENTRIES:
                    raise SaltException(f"saltenv {self._saltenv} has over {MAX_ENTRIES} entries; look for a link loop")
        return [listed[key] for key in sorted(listed)]

    def _ask(self, backend: str) -> Iterator[Entry]:
        for kind, function in (("f", f"{backend}.file_list"), ("d", f"{backend}.dir_list")):
            if function in self._loader:
                for path in self._loader[function]({"saltenv": self._saltenv}):
                    # gitcli lists a remote's root as ".", and the directories above it as "..".
                    if path.partition("/")[0] not in (".", ".."):
                        yield Entry(path, kind, backend=backend)

    def _walk_roots(self, prefix: str) -> Iterator[Entry]:
        """List as roots does. Its own list is up to 20 s old, and fails on a name that is not UTF-8."""
        roots = self._opts["file_roots"]
        key = self._saltenv if self._saltenv in roots else "__env__"
        for root in roots.get(key, ()):
            yield from self._walk(root.replace("__env__", self._saltenv) if key == "__env__" else root, prefix)

    def _walk(self, root: str, prefix: str) -> Iterator[Entry]:
        for folder, folders, files in os.walk(root, followlinks=self._opts["fileserver_followsymlinks"]):
            base = "" if folder == root else os.path.relpath(folder, root) + "/"
            folders[:] = [
                name for name in folders if (base + name).startswith(prefix) or prefix.startswith(f"{base}{name}/")
            ]
            for name in folders:
                if self._is_listed(folder, base, name):
                    yield Entry(base + name, "d", time=_mtime(os.path.join(folder, name)), backend="roots")
            for name in files:
                if self._is_listed(folder, base, name):
                    yield Entry(base + name, "f", backend="roots")

    def _is_listed(self, folder: str, base: str, name: str) -> bool:
        if self._opts["fileserver_ignoresymlinks"] and os.path.islink(os.path.join(folder, name)):
            return False
        return not salt.fileserver.is_file_ignored(self._opts, base + name)

    def describe(self, entry: Entry, records: Records) -> Entry:
        """Add the details of the content that is served for a listed file, if any is."""
        try:
            return self._describe(entry, records)
        except Exception as error:  # noqa: BLE001 - backends raise anything, and one file must not end a listing
            log.warning("saltgate cannot read %s in saltenv %s: %s", entry.path, self._saltenv, error)
            return entry

    def _describe(self, entry: Entry, records: Records) -> Entry:
        backend, found = self._find(entry.path)
        if not found:
            return entry
        given = found.get("stat") or [None]
        if backend not in LOCAL_COPIES:
            with self._download(backend, entry.path, found) as file:
                etag, size = content_etag(file)
            return Entry(entry.path, "f", size, given[8] if len(given) > 8 else None, etag, backend, given[0])
        described = records.describe(entry.path, found["path"])
        if not described:
            return entry
        etag, status = described
        # A copy from git is as old as the first request for it, which says nothing.
        time = None if backend == "gitfs" else int(status.st_mtime)
        return Entry(entry.path, "f", status.st_size, time, etag, backend, given[0])

    def open(self, path: str) -> IO[bytes] | None:
        """Open the content that is served for a literal path."""
        backend, found = self._find(path)
        if not found:
            return None
        if backend not in LOCAL_COPIES:
            return self._download(backend, path, found)
        try:
            return open(found["path"], "rb")
        except OSError:
            return None

    def _find(self, path: str) -> tuple[str, dict[str, Any]]:
        """Find a file as Fileserver.find_file does, without its cost for each call."""
        if not (path.startswith(("/", "|")) or "../" in path):
            for backend, find_file in self._finders:
                found = find_file(path, self._saltenv)
                if found.get("path"):
                    return backend, found
        return "", {}

    def _download(self, backend: str, path: str, found: dict[str, Any]) -> IO[bytes]:
        serve_file = self._loader[f"{backend}.serve_file"]
        file = tempfile.SpooledTemporaryFile(max_size=1 << 20)  # noqa: SIM115 - the caller closes it
        while True:
            data = serve_file({"path": path, "saltenv": self._saltenv, "loc": file.tell()}, found)["data"]
            if not data:
                file.seek(0)
                return file
            file.write(data.encode() if isinstance(data, str) else data)


def _is_utf8(name: str) -> bool:
    try:
        name.encode()
    except UnicodeEncodeError:
        return False
    return True


def _mtime(path: str) -> int | None:
    try:
        return int(os.stat(path).st_mtime)
    except OSError:
        return None
