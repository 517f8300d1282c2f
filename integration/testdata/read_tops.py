"""Read top files with Salt's own code. Each line of input is a case, and each line of output its states."""

from __future__ import annotations

import json
import logging
import sys
import tempfile
from pathlib import Path
from typing import Any

import salt.config
import salt.pillar
import salt.state
from salt.exceptions import SaltRenderError


def options(case: dict[str, Any], root: Path) -> dict[str, Any]:
    roots = {}
    for env, files in case["files"].items():
        (root / env).mkdir()
        roots[env] = [str(root / env)]
        for path, text in files.items():
            (root / env / path).parent.mkdir(exist_ok=True)
            (root / env / path).write_text(text, encoding="utf-8")
    return {
        **salt.config.apply_minion_config({"id": "db1", "root_dir": str(root)}),
        "file_client": "local",
        "enable_fqdns_grains": False,
        "pillar": {},
        "pillar_roots": {},
        "pillar_roots" if case["pillar"] else "file_roots": roots,
        **case["opts"],
    }


def states(opts: dict[str, Any]) -> Any:
    highstate = salt.state.HighState(opts, initial_pillar={"tier": "gold"})
    top = highstate.merge_tops(highstate.get_tops())
    return (
        {"error": "malformed"}
        if highstate.verify_tops(top)
        else highstate.top_matches(top)
    )


def pillars(opts: dict[str, Any]) -> Any:
    pillar = salt.pillar.Pillar(opts, opts["grains"], opts["id"], None)
    top, errors = pillar.get_top()
    return {"error": "render"} if errors else pillar.top_matches(top)


def rendered(opts: dict[str, Any]) -> Any:
    functions = salt.state.HighState(
        opts, initial_pillar=opts["pillar"]
    ).state.functions
    return {
        "top.sls": functions["slsutil.renderer"](
            path="salt://top.sls", saltenv="base", default_renderer="jinja"
        )
    }


def main() -> None:
    logging.disable()
    for line in sys.stdin:
        case = json.loads(line)
        read = pillars if case["pillar"] else states
        if case.get("only_render"):
            read = rendered
        with tempfile.TemporaryDirectory() as root:
            try:
                answer = read(options(case, Path(root)))
            except SaltRenderError:
                answer = {"error": "render"}
            except Exception:  # noqa: BLE001 - any exception fails the top file
                answer = {"error": "exception"}
        print(json.dumps({env: names for env, names in answer.items() if names}))


main()
