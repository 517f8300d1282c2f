"""The time of each gitfs file: that of the last commit that touched it."""

from __future__ import annotations

import functools
import os
import posixpath
import subprocess
from collections.abc import Iterable
from typing import Any

REF_FORMS = {"branch": "refs/remotes/origin/{}", "tag": "refs/tags/{}", "sha": "{}"}


def commit_times(remotes: Iterable[Any], saltenv: str) -> dict[str, int]:
    """Return the times by served path. Without the git program there are none."""
    times: dict[str, int] = {}
    for remote in remotes:
        commit = _commit(remote, saltenv)
        if not commit:
            continue
        root, mountpoint = posixpath.join(remote.root(saltenv) or "", ""), remote.mountpoint(saltenv) or ""
        for path, time in _times(remote.gitdir, commit).items():
            if path.startswith(root):
                times.setdefault(posixpath.join(mountpoint, path[len(root) :]), time)
    return times


def _commit(remote: Any, saltenv: str) -> str:
    for name in _ref_names(remote, saltenv):
        if name and not name.startswith("-"):
            commit = _git(remote.gitdir, "rev-parse", "--verify", "--quiet", name + "^{commit}").strip()
            if commit:
                return commit
    return ""


def _ref_names(remote: Any, saltenv: str) -> list[str | None]:
    """Return the names that the provider tries for an environment, in its order."""
    if remote.provider == "gitcli":
        # It has rules of its own, and no public way to them.
        return [remote._resolve_ref(saltenv)]
    if not remote.env_is_exposed(saltenv):
        return []
    refs = filter(None, (remote.ref(saltenv), remote.fallback))
    return [REF_FORMS[ref_type].format(ref) for ref in refs for ref_type in remote.ref_types]


@functools.lru_cache(maxsize=32)
def _times(gitdir: str, commit: str) -> dict[str, int]:
    present = set(_git(gitdir, "ls-tree", "-r", "-z", "--name-only", commit).split("\0"))
    times: dict[str, int] = {}
    # No path starts with a slash, so one marks the time of the paths that follow.
    history = _git(gitdir, "log", "-z", "-c", "--root", "--no-renames", "--name-only", "--format=/%ct", commit)
    time = 0
    for field in history.split("\0"):
        path = field.lstrip("\n")
        if path.startswith("/"):
            time = int(path[1:])
        elif path and path in present:
            times.setdefault(path, time)
    return times


def _git(gitdir: str, *args: str) -> str:
    try:
        done = subprocess.run(["git", "-C", gitdir, *args], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout)
