"""Plays scenario.json on a running master, and prints what its bus and job cache showed, as JSON.

Usage: record.py ROOT SCENARIO STEP..., where ROOT is the folder of a lab. TestRecordScenario runs it.
"""

import base64
import json
import pathlib
import re
import subprocess
import sys
import time
from typing import Any

import salt.auth
import salt.client
import salt.config
import salt.payload
import salt.runner
import salt.utils.event
import salt.utils.jid
import salt.wheel

ROOT = pathlib.Path(sys.argv[1])
OPTS = salt.config.client_config(str(ROOT / "master/master"))
SCENARIO = json.loads(pathlib.Path(sys.argv[2]).read_text())
QUIET_SECONDS = 1
FRAMES = re.compile(r"(?m)(^  .*\n)+")


def portable(item: Any) -> Any:
    """Gives a value in a form that JSON can hold, without secrets and without the frames of tracebacks."""
    if isinstance(item, bytes):
        return {"$bytes": base64.b64encode(item).decode()}
    if isinstance(item, str):
        return FRAMES.sub("  ...\n", item) if "Traceback" in item else item
    if isinstance(item, (list, tuple)):
        return [portable(each) for each in item]
    if not isinstance(item, dict):
        return item
    if not all(isinstance(key, str) for key in item):
        return {"$map": [[key, portable(each)] for key, each in item.items()]}
    return {
        key: "REDACTED" if key in ("token", "key") else portable(each)
        for key, each in item.items()
    }


def send(step: dict[str, Any], token: str) -> None:
    sent = dict(step["sent"])
    client = sent.pop("client", "local_async")
    if step["via"] == "token":
        sent["token"] = token
    if step["via"] == "salt-call":
        program = pathlib.Path(sys.executable).with_name("salt-call")
        command = [program, "-c", ROOT / sent["minion"], sent["fun"], *sent["arg"]]
        subprocess.run(command, check=True, capture_output=True)
    elif client == "wheel":
        salt.wheel.WheelClient(OPTS).cmd_sync(sent)
    elif client == "runner_async":
        salt.runner.RunnerClient(OPTS).cmd_async(sent)
    else:
        salt.client.LocalClient(mopts=OPTS).run_job(**sent)


def hear(bus: Any, step: dict[str, Any]) -> list[dict[str, Any]]:
    """Gives a step's events: up to its number of returns, and then until the bus is quiet."""
    events: list[dict[str, Any]] = []
    deadline = time.monotonic() + 45
    while time.monotonic() < deadline:
        event = bus.get_event(wait=QUIET_SECONDS, full=True)
        if event:
            events.append(event)
        elif sum("/ret" in each["tag"] for each in events) >= step["returns"]:
            return events
    raise TimeoutError(step["name"], [each["tag"] for each in events])


def stored(jid: str) -> dict[str, Any]:
    """Gives the files of a job's folder, decoded."""
    folder = pathlib.Path(
        salt.utils.jid.jid_dir(jid, OPTS["cachedir"] + "/jobs", OPTS["hash_type"])
    )
    return {
        str(path.relative_to(folder)): salt.payload.loads(path.read_bytes())
        if path.suffix == ".p"
        else path.read_text()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def ask_runner(jid: str) -> dict[str, Any]:
    runner = salt.runner.RunnerClient(OPTS)
    return {
        "list_job": runner.functions["jobs.list_job"](jid),
        "print_job": runner.functions["jobs.print_job"](jid),
        "lookup_jid": runner.functions["jobs.lookup_jid"](jid, missing=True),
    }


def main() -> None:
    token = salt.auth.Resolver(OPTS).mk_token(
        {"eauth": "file", "username": "admin", "password": "admin"}
    )["token"]
    bus = salt.utils.event.get_master_event(OPTS, OPTS["sock_dir"])
    recorded = {}
    for step in SCENARIO["steps"]:
        if step["name"] not in sys.argv[3:]:
            continue
        send(step, token)
        events = hear(bus, step)
        jid = next(event["data"]["jid"] for event in events if "jid" in event["data"])
        recorded[step["name"]] = {
            "events": events,
            "files": stored(jid),
            "runner": ask_runner(jid),
        }
    print(json.dumps(portable(recorded)))


main()
