"""ETags of files and directories, byte for byte as the gateway computes them.

The master's and the minion's side both import this file, so it is installed
beside each. It needs nothing of Salt.
"""

from __future__ import annotations

import hashlib
import json
import logging
import os
import stat
import tempfile
import time
from collections.abc import Container, Iterable
from typing import IO, Any, NamedTuple

log = logging.getLogger(__name__)

# A minion asks for this path to get a listing. No backend serves it as a file.
LISTING_PATH = ".saltgate-listing"
# The form of that listing, and of the runner's answers.
VERSION = 1
# A file can change again within one tick of the file system's clock, and keep
# its times. So an ETag is recorded only for a file that has rested this long.
SETTLE_SECONDS = 2


class Entry(NamedTuple):
    """A file ("f") or directory ("d"). A file that is not served has no ETag."""

    path: str
    type: str
    size: int | None = None
    time: int | None = None
    etag: str | None = None
    backend: str | None = None
    mode: int | None = None


def content_etag(file: IO[bytes]) -> tuple[str, int]:
    """Return the ETag and the size of what is left to read."""
    digest, size = hashlib.sha256(), 0
    for chunk in iter(lambda: file.read(1 << 18), b""):
        digest.update(chunk)
        size += len(chunk)
    return digest.hexdigest(), size


def summarize(entries: Iterable[Entry]) -> list[Entry]:
    """Give each directory its size, time and ETag, and add those that are implied.

    The result is sorted by path, so it starts with the root, whose path is "".
    """
    result = []
    directories = {"": Entry("", "d")}
    for entry in entries:
        if entry.type == "d":
            directories[entry.path] = entry
        else:
            result.append(entry)
    for entry in [*directories.values(), *result]:
        parent = _parent(entry.path)
        while parent not in directories:
            directories[parent] = Entry(parent, "d", backend=entry.backend)
            parent = _parent(parent)

    children: dict[str, list[Entry]] = {path: [] for path in directories}
    for entry in result:
        children[_parent(entry.path)].append(entry)
    # A path sorts after its parent's, so this order finishes the children first.
    for path in sorted(directories, reverse=True):
        directory = _summarize_directory(directories[path], children[path])
        result.append(directory)
        if path:
            children[_parent(path)].append(directory)
    return sorted(result, key=_order)


def _summarize_directory(directory: Entry, children: list[Entry]) -> Entry:
    digest = hashlib.sha256()
    for child in sorted(children, key=_order):
        name = child.path.rpartition("/")[2]
        digest.update(f"{child.type} {child.etag or '-'} {name}\0".encode())
    times = [entry.time for entry in (directory, *children) if entry.time is not None]
    return directory._replace(size=len(children), time=max(times, default=None), etag=digest.hexdigest())


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _order(entry: Entry) -> tuple[str, str]:
    """Order by code point, which is also the order of the UTF-8 bytes."""
    return entry.path, entry.type


class Records:
    """The ETags of local files by name, so that an unchanged file is hashed once.

    A record holds while the file's inode, size, mtime and ctime are the same. No
    program can set a ctime, so a rewrite that restores the mtime is noticed too.
    """

    def __init__(self, store: str | None = None) -> None:
        """Load the records that ``save`` left in a file, if one is named."""
        self._store = store
        self._records: dict[str, list[Any]] = (store and read_json(store)) or {}
        self._changed = False

    def describe(self, name: str, path: str) -> tuple[str, os.stat_result] | None:
        """Return a file's ETag and status, or None if it is no readable file."""
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                return None
            record = self._records.get(name)
            if record and record[0] == _signature(status):
                return record[1], status
            return self._hash(name, path)
        except OSError:
            return None

    def _hash(self, name: str, path: str) -> tuple[str, os.stat_result]:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            settled = time.time() - status.st_ctime >= SETTLE_SECONDS
            etag, _ = content_etag(file)
        if settled:
            self._records[name] = [_signature(status), etag]
            self._changed = True
        return etag, status

    def save(self, prefix: str, listed: Container[str]) -> None:
        """Keep the records, except of names under prefix that are no longer listed."""
        gone = [name for name in self._records if name.startswith(prefix) and name not in listed]
        for name in gone:
            del self._records[name]
        if self._store and (gone or self._changed):
            write_json(self._store, self._records)
        self._changed = False


def _signature(status: os.stat_result) -> str:
    return f"{status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def store_path(cachedir: str, *key: str) -> str:
    """Name a file in Salt's cache folder by a key, which may hold any text."""
    return os.path.join(cachedir, "saltgate", hashlib.sha256(json.dumps(key).encode()).hexdigest())


def read_json(path: str) -> dict[str, Any] | None:
    """Read a cache file. One that is missing or damaged gives None."""
    try:
        with open(path, "rb") as file:
            data = json.load(file)
    except (OSError, ValueError):
        return None
    return data if isinstance(data, dict) else None


def write_json(path: str, data: dict[str, Any]) -> None:
    """Replace a cache file in one step. A failure only costs time later."""
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = os.path.join(scratch, "draft")
            with open(draft, "w", encoding="ascii") as file:
                file.write(json.dumps(data))
            os.replace(draft, path)
    except OSError as error:
        log.warning("saltgate cannot write %s: %s", path, error)
