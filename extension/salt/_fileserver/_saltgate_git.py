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
    """Find the commit of an environment in the order of GitProvider.get_tree."""
    if not remote.env_is_exposed(saltenv):
        return ""
    for ref in filter(None, (remote.ref(saltenv), remote.fallback)):
        for ref_type in remote.ref_types:
            name = REF_FORMS[ref_type].format(ref)
            if name.startswith("-"):
                continue
            commit = _git(remote.gitdir, "rev-parse", "--verify", "--quiet", name + "^{commit}").strip()
            if commit:
                return commit
    return ""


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
        done = subprocess.run(["git", "--git-dir", gitdir, *args], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout)
