"""Salt's own cp module, with file details and a cache that is refreshed by ETag.

A synced file of this name replaces the whole module, so it first adopts every
function of the installed Salt. They all get their file client from ``_client``,
which is the only place where behaviour is added.
"""

from __future__ import annotations

import inspect
from typing import Any

import salt.modules.cp
from salt.exceptions import CommandExecutionError
from salt.utils.functools import namespaced_function

try:
    import _saltgate_client
except ImportError:  # extmod_whitelist can leave it out, and a minion cannot work without cp
    _saltgate_client = None  # type: ignore[assignment]

_stock = {
    name: namespaced_function(function, globals())
    for name, function in vars(salt.modules.cp).items()
    if inspect.isfunction(function) and function.__globals__ is vars(salt.modules.cp)
}
globals().update(_stock)

__opts__: dict[str, Any]


def _client() -> Any:
    client = _stock["_client"]()
    return _saltgate_client.with_etags(client) if _saltgate_client else client


def list_master(saltenv: str | None = None, prefix: str = "", detail: bool = False) -> Any:
    """List all of the files stored on the master.

    detail
        Return ``{path: {Time, ETag, Size, Type}}`` for files and directories.
        Time is in seconds since 1970, and Type is ``f`` or ``d``. When the master
        lacks the saltgate backend, only Type is known and the rest is None.

    CLI Example:

    .. code-block:: bash

        salt '*' cp.list_master
        salt '*' cp.list_master prefix=nginx detail=True
    """
    if not detail:
        return _stock["list_master"](saltenv, prefix)
    if not _saltgate_client:
        raise CommandExecutionError("detail needs the modules _saltgate_client and _saltgate_etags to be synced")
    with _stock["_client"]() as client:
        return _saltgate_client.details(client, str(saltenv or __opts__["saltenv"] or "base"), str(prefix))
