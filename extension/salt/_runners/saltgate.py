"""Describe and read the files of any file server backend, for the saltgate gateway.

These functions need the file server module of the same name to be synced, but
not to be in ``fileserver_backend``.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
from typing import Any

import salt.loader
from _saltgate_etags import VERSION, read_json, store_path, summarize, write_json
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from salt.exceptions import SaltInvocationError, SaltRunnerError

__opts__: dict[str, Any]

# An answer travels as an event, and Salt cuts one that is over max_event_size.
MAX_ANSWER = 512 << 10


def manifest(
    saltenv: str = "base",
    version: int = VERSION,
    have: str | None = None,
    offset: int = 0,
    backend: list[str] | None = None,
) -> dict[str, Any]:
    """List an environment as rows of path, type, size, time, ETag and backend.

    have
        The ``revision`` of an earlier answer. If nothing has changed since, the
        answer is ``unchanged`` and has no entries.

    offset
        The ``next`` of the previous page. Start again if ``revision`` moves.

    backend
        Look only at these backends.

    CLI Example:

    .. code-block:: bash

        salt-run saltgate.manifest saltenv=base
    """
    _check(version, offset)
    saltenv, backend = str(saltenv), _as_list(backend)
    store = store_path(__opts__["cachedir"], "manifest", saltenv, *backend)
    # Each page is a call in a new process, so later pages read what the first one built.
    kept = read_json(store) if offset else None
    whole = kept or _build(saltenv, backend)
    unchanged = str(have) == whole["revision"]
    page = [] if unchanged else _page(whole["entries"][offset:])
    more = not unchanged and offset + len(page) < len(whole["entries"])
    if more and not kept:
        write_json(store, whole)
    return {
        **whole,
        "version": VERSION,
        "unchanged": unchanged,
        "entries": page,
        "next": offset + len(page) if more else None,
    }


def read(
    path: str,
    recipient: str,
    saltenv: str = "base",
    version: int = VERSION,
    offset: int = 0,
    backend: list[str] | None = None,
) -> dict[str, Any]:
    """Return a file's ``size`` and, in base64, up to 512 KiB of ``content`` from offset.

    The path is literal. For one that is not served, ``content`` is None.

    recipient
        ``x25519:`` and a public key in hex. A runner's answer goes over the event
        bus and into the job cache, so the content is sealed for this key.

    CLI Example:

    .. code-block:: bash

        salt-run saltgate.read top.sls x25519:KEY
    """
    _check(version, offset)
    file = _backend("content")(str(saltenv), str(path), _as_list(backend))
    if file is None:
        return {"version": VERSION, "content": None}
    with file:
        file.seek(offset)
        data = file.read(_room())
        file.seek(0, os.SEEK_END)
        return {"version": VERSION, "size": file.tell(), **_seal(data, str(recipient))}


def _seal(data: bytes, recipient: str) -> dict[str, str]:
    """Encrypt with a key that is used once, so the nonce can be fixed."""
    try:
        peer = X25519PublicKey.from_public_bytes(bytes.fromhex(recipient.partition("x25519:")[2]))
    except ValueError:
        raise SaltInvocationError("recipient must be x25519: and a public key of 64 hex digits") from None
    own = X25519PrivateKey.generate()
    secret = HKDF(SHA256(), 32, salt=None, info=b"saltgate.read").derive(own.exchange(peer))
    return {
        "content": base64.b64encode(AESGCM(secret).encrypt(bytes(12), data, None)).decode(),
        "sender": "x25519:" + own.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw).hex(),
    }


def _check(version: int, offset: int) -> None:
    if version != VERSION:
        raise SaltInvocationError(f"this extension answers version {VERSION}, not {version}: install it again")
    if not isinstance(offset, int) or offset < 0:
        raise SaltInvocationError(f"offset must be a whole number from 0, not {offset!r}")


def _as_list(backend: list[str] | str | None) -> list[str]:
    return backend.split(",") if isinstance(backend, str) else backend or []


def _backend(function: str) -> Any:
    loader = salt.loader.fileserver(__opts__, [*__opts__["fileserver_backend"], "saltgate"])
    if f"saltgate.{function}" not in loader:
        raise SaltRunnerError("the saltgate file server module is not available: run salt-run saltutil.sync_all")
    return loader[f"saltgate.{function}"]


def _build(saltenv: str, backend: list[str]) -> dict[str, Any]:
    listed, _ = _backend("listing")(saltenv, times=True, backend=backend)
    root, *entries = summarize(listed)
    rows = [[entry.path, entry.type, entry.size, entry.time, entry.etag, entry.backend] for entry in entries]
    # With its prefix, a revision is never read as a number on a command line.
    revision = "r" + hashlib.sha256(json.dumps(rows).encode()).hexdigest()
    return {"revision": revision, "etag": root.etag, "entries": rows}


def _page(rows: list[list[Any]]) -> list[list[Any]]:
    """Return the first rows that fit in an answer, and at least one."""
    room = _room()
    for count, row in enumerate(rows):
        room -= len(json.dumps(row))
        if room < 0:
            return rows[: max(count, 1)]
    return rows


def _room() -> int:
    return min(MAX_ANSWER, int(__opts__["max_event_size"]) // 2)
