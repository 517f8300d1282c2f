"""An eauth through which saltgate logs in people whom it has identified itself.

It is Salt's sharedsecret with groups. The password is a JSON object: "secret" must
equal the master's saltgate_eauth_secret, and "groups" are the user's groups.
Salt syncs no eauth modules, so name this folder in the master's auth_dirs.
"""

from __future__ import annotations

import hmac
import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    __opts__: dict[str, Any]


def auth(username: str, password: str) -> bool:
    """Tell whether the password holds the master's secret."""
    secret = __opts__.get("saltgate_eauth_secret")
    given = _fields(password).get("secret")
    if not (secret and isinstance(secret, str) and isinstance(given, str)):
        return False
    return hmac.compare_digest(secret.encode(), given.encode())


def groups(username: str, password: str = "", **_: Any) -> list[str]:
    """Give the groups that the password names."""
    return [str(group) for group in _fields(password).get("groups", [])]


def _fields(password: str) -> dict[str, Any]:
    try:
        fields = json.loads(password)
    except (TypeError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
