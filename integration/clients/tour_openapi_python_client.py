"""Uses saltgate through the client that openapi-python-client writes, and fails at the first surprise.

Run it as tour_openapi_python_client.py URL FILE_ROOT, against the lab.
"""

import csv
import io
import json
import sys
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from saltgate_client import AuthenticatedClient, Client, models
from saltgate_client.api.events import stream_events
from saltgate_client.api.files import get_file_content, head_file_content, list_files
from saltgate_client.api.jobs import create_job, export_jobs, get_job, list_jobs, list_returns
from saltgate_client.api.login import login, logout
from saltgate_client.api.rollouts import create_rollout
from saltgate_client.api.tokens import create_token, revoke_token

url, file_root = sys.argv[1:]
base_url = url + "/api/v1"
token = login.sync(client=Client(base_url), body=models.LoginRequest(username="admin", password="admin")).token
client = AuthenticatedClient(base_url, token=token)

# Other tests share the lab, so this tour's jobs are found by their metadata.
tour = str(uuid.uuid4())
mark, own_jobs = {"tour": tour}, ["tour=" + tour]
india = timezone(timedelta(hours=5, minutes=30))


def run_and_wait() -> Any:
    request = models.JobRequest(tgt="web1", fun="test.arg", kwarg={"a": "é"}, metadata=mark, wait=True)
    job = create_job.sync(client=client, body=request)
    assert job.status == models.JobStatus.SUCCEEDED, job
    assert job.returns.items[0].value["kwargs"]["a"] == "é", job
    return job


def run_and_poll(request: Any) -> Any:
    job = create_job.sync(client=client, body=request, idempotency_key=str(uuid.uuid4()))
    while job.status == models.JobStatus.RUNNING:
        job = get_job.sync(job.jid, client=client, wait=10)
    assert job.status == models.JobStatus.SUCCEEDED, job
    return list_returns.sync(job.jid, client=client).items[0].value


def run_each_kind() -> None:
    assert run_and_poll(models.JobRequest(tgt=["db1"], tgt_type="list", fun="test.echo", arg=["hello"])) == "hello"
    assert run_and_poll(models.JobRequest(kind=models.JobKind.RUNNER, fun="test.arg", arg=[1]))["args"] == [1]
    assert "web1" in run_and_poll(models.JobRequest(kind=models.JobKind.WHEEL, fun="key.list_all"))["minions"]
    waves = models.RolloutRequest(tgt="web1,db1", tgt_type="list", fun="test.ping", batch_size=1, wait=True)
    rollout = create_rollout.sync(client=client, body=waves)
    assert rollout.status == models.RolloutStatus.SUCCEEDED and len(rollout.waves) == 2, rollout


def filter_by_time(job: Any) -> None:
    start = job.started_at.astimezone(india)
    assert [found.jid for found in list_jobs.sync(client=client, metadata=own_jobs, since=start).items] == [job.jid]
    assert list_jobs.sync(client=client, metadata=own_jobs, until=start).items == []
    problem = list_jobs.sync(client=client, since=datetime.now())
    assert problem.code == models.Code.INVALID_REQUEST and "has no zone" in problem.detail, problem


def make_token() -> None:
    tomorrow = datetime.now(india).replace(microsecond=0) + timedelta(days=1)
    made = create_token.sync(client=client, body=models.TokenRequest(name=tour, expires_at=tomorrow))
    assert made.expires_at == tomorrow, made
    assert revoke_token.sync_detailed(made.id, client=client).status_code == 204


def export(job: Any) -> None:
    table = export_jobs.sync(client=client, format_=models.ExportJobsFormat.CSV, metadata=own_jobs)
    assert [json.loads(row["kwarg"]) for row in csv.DictReader(io.StringIO(table))] == [{"a": "é"}], table
    lines = export_jobs.sync(client=client, format_=models.ExportJobsFormat.NDJSON, metadata=own_jobs).splitlines()
    exported = [models.Job.from_dict(json.loads(line)) for line in lines]
    assert [(each.jid, each.kwarg) for each in exported] == [(job.jid, {"a": "é"})], lines


def read_files() -> None:
    listing = list_files.sync(client=client, path="tour")
    assert len(listing.items) == 2, listing
    for file in listing.items:
        content = Path(file_root, file.path).read_bytes()
        assert get_file_content.sync(client=client, path=file.path).payload.read() == content
        assert get_file_content.sync(client=client, path=file.path, range_="bytes=1-4").payload.read() == content[1:5]
        etag = head_file_content.sync_detailed(client=client, path=file.path).headers["ETag"]
        assert get_file_content.sync_detailed(client=client, path=file.path, if_none_match=etag).status_code == 304
    assert get_file_content.sync(client=client, path="tour/absent").code == models.Code.NOT_FOUND
    assert head_file_content.sync_detailed(client=client, path="tour/absent").status_code == 404


def follow_events() -> None:
    with client.get_httpx_client().stream("GET", "/events", params={"type": "job_ended"}) as stream:
        jid = create_job.sync(client=client, body=models.JobRequest(tgt="web1", fun="test.ping")).jid
        data = (line[5:] for line in stream.iter_lines() if line.startswith("data:"))
        events = (models.Event.from_dict(json.loads(text)) for text in data)
        ended = next(event for event in events if event.jid == jid)
    assert ended.job.status == models.JobStatus.SUCCEEDED, ended


def log_out_under_a_stream() -> None:
    """The plain call for events returns once the stream ends, which it does with the login."""
    hooks = {"response": [lambda _: logout.sync_detailed(client=client)]}
    streaming = AuthenticatedClient(base_url, token=token, httpx_args={"event_hooks": hooks})
    assert isinstance(stream_events.sync(client=streaming), str)
    assert list_jobs.sync(client=client).code == models.Code.UNAUTHENTICATED


first_job = run_and_wait()
run_each_kind()
filter_by_time(first_job)
make_token()
export(first_job)
read_files()
follow_events()
nobody = create_job.sync(client=client, body=models.JobRequest(tgt="nobody*", fun="test.ping"))
assert nobody.code == models.Code.NO_MATCH, nobody
log_out_under_a_stream()
print("the tour is over")
