"""Uses the salt-api dialect through pepper's library, and fails at the first surprise.

Run it as tour_pepper.py URL, against the lab.
"""

import json
import sys
import time
from typing import Any, Callable

from pepper import Pepper, PepperException

api = Pepper(sys.argv[1])


def only(reply: Any) -> Any:
    (answer,) = reply["return"]
    return answer


def poll(jid: str) -> Any:
    for _ in range(300):
        returns = only(api.lookup_jid(jid))
        if returns:
            return returns
        time.sleep(0.2)
    raise AssertionError(f"the job {jid} never had a return")


def assert_denied(call: Callable[[], Any]) -> None:
    try:
        call()
    except PepperException as refusal:
        assert "Authentication denied" in str(refusal), refusal
    else:
        raise AssertionError("the call was not denied")


def run_and_wait() -> None:
    # The library names the type of a target expr_form.
    assert only(api.local("role:db", "test.echo", ["hello"], expr_form="grain")) == {"db1": "hello"}
    waves = api.local_batch("web1,db1", "test.ping", expr_form="list", batch="1")["return"]
    assert sorted(minion for wave in waves for minion in wave) == ["db1", "web1"], waves
    assert only(api.runner("test.arg", a=1))["kwargs"] == {"a": 1}
    assert "web1" in only(api.wheel("key.list_all"))["data"]["return"]["minions"]


def run_and_poll() -> None:
    jid = only(api.local_async("web1", "test.echo", ["later"]))["jid"]
    assert poll(jid) == {"web1": "later"}
    assert only(api.req_get("/jobs/" + jid)) == {"web1": "later"}
    assert jid in only(api.runner("jobs.list_jobs", search_function="test.echo"))
    assert jid not in only(api.runner("jobs.list_jobs", search_function="test.ping"))


def poll_master_job(client: str, fun: str, part: str) -> None:
    jid = only(api.low([{"client": client, "fun": fun}]))["jid"]
    (result,) = poll(jid).values()
    assert part in result["return"], result
    (result,) = only(api.req_get("/jobs/" + jid)).values()
    assert part in result["return"], result


def follow_events() -> None:
    with api.req_stream("/events") as stream:
        jid = only(api.local_async("db1", "test.ping"))["jid"]
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith(b"data:"))
        returned = next(event for event in events if event["tag"] == f"salt/job/{jid}/ret/db1")
    assert returned["data"]["return"] is True, returned


assert_denied(lambda: api.login("admin", "wrong", "file"))
assert api.login("admin", "admin", "file")["user"] == "admin"
run_and_wait()
run_and_poll()
poll_master_job("runner_async", "test.arg", "kwargs")
poll_master_job("wheel_async", "key.list_all", "minions")
follow_events()
api.req("/logout", {})
assert_denied(lambda: api.local("web1", "test.ping"))
print("the tour is over")
