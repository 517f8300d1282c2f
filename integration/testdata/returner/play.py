"""Play steps of the recorded scenario on a master, and print each job's jid by step: play.py CONFIG STEPS."""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import salt.auth
import salt.client
import salt.config
import salt.netapi
import salt.utils.event

opts = salt.config.client_config(sys.argv[1] + "/master")
opts["timeout"] = 120
bus = salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=True)
token = salt.auth.Resolver(opts).mk_token(
    {"eauth": "file", "username": "admin", "password": "admin"}
)["token"]
jids = {}


def await_event(tag: str) -> dict[str, Any]:
    event = bus.get_event(wait=180, tag=tag, match_type="regex")
    assert event, f"no event {tag}"
    return dict(event)


def send(step: dict[str, Any]) -> dict[str, Any]:
    if step["via"] == "root":
        return dict(salt.client.LocalClient(mopts=opts).run_job(**step["sent"]))
    login = {"token": token} if step["via"] == "token" else {}
    return dict(salt.netapi.NetapiClient(opts).run({**step["sent"], **login}))


for step in json.loads(sys.argv[2]):
    name, client = step["name"], step["sent"].get("client")
    answer = send(step)
    jid = jids[name] = answer.get("data", answer)["jid"]
    if client == "wheel":
        # Some releases run a second job inside the caller's, which ends first.
        first = await_event(r"salt/wheel/\d+/ret")["jid"]
        if first != jid:
            jids["wheel/wheel.key.list"] = first
    elif client == "runner_async":
        result = await_event(f"salt/run/{jid}/ret")["return"]
        if name == "orch":
            deploy, check = result["data"][opts["id"]].values()
            jids.update(
                {
                    "orch/state.sls": deploy["__jid__"],
                    "orch/test.ping": check["__jid__"],
                }
            )
    else:
        for _ in range(step["answers"]):
            await_event(f"salt/job/{jid}/ret/")

# The master stores a return just after it announces it.
time.sleep(2)
print(json.dumps(jids))
