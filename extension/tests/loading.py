"""Import the extension's files as Salt's loader does, on a machine without Salt."""

from __future__ import annotations

import importlib.util
import pathlib
import sys
import types
from typing import Any

SOURCES = pathlib.Path(__file__).parent.parent / "salt"


class CommandExecutionError(Exception):
    """Stands in for the one thing that the renderer takes from Salt."""


def load(path: str) -> Any:
    """Import a file by its path below the sources."""
    exceptions = types.ModuleType("salt.exceptions")
    vars(exceptions)["CommandExecutionError"] = CommandExecutionError
    sys.modules[exceptions.__name__] = exceptions
    spec = importlib.util.spec_from_file_location(path.replace("/", "_"), SOURCES / f"{path}.py")
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
