"""Uses saltgate through OpenAPI Generator's Python client, and fails at the first surprise.

Run it as tour_openapi_generator.py URL FILE_ROOT, against the lab.
"""

import csv
import io
import json
import sys
import uuid
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, Iterator

import saltgate_client as saltgate

url, file_root = sys.argv[1:]
settings = saltgate.Configuration(host=url + "/api/v1")
settings.retries = False
client = saltgate.ApiClient(settings)
jobs = saltgate.JobsApi(client)

# Other tests share the lab, so this tour's jobs are found by their metadata.
tour = str(uuid.uuid4())
mark, own_jobs = {"tour": tour}, ["tour=" + tour]
india = timezone(timedelta(hours=5, minutes=30))


@contextmanager
def refused(code: Any, cause: str = "") -> Iterator[None]:
    try:
        yield
    except saltgate.ApiException as refusal:
        assert refusal.data.code == code and cause in refusal.data.detail, refusal
    else:
        raise AssertionError(f"no refusal with {code}")


def log_in() -> None:
    logins = saltgate.LoginApi(client)
    settings.access_token = logins.login(saltgate.LoginRequest(username="admin", password="admin")).token
    assert logins.get_me().user == "admin"


def run_and_wait() -> Any:
    job = jobs.create_job(saltgate.JobRequest(tgt="web1", fun="test.arg", kwarg={"a": 1}, metadata=mark, wait=True))
    assert job.status == saltgate.JobStatus.SUCCEEDED, job
    assert job.returns.items[0].value["kwargs"]["a"] == 1, job
    return job


def run_and_poll(request: Any) -> Any:
    key = str(uuid.uuid4())
    job = jobs.create_job(request, idempotency_key=key)
    assert jobs.create_job(request, idempotency_key=key).jid == job.jid
    while job.status == saltgate.JobStatus.RUNNING:
        job = jobs.get_job(job.jid, wait=10)
    assert job.status == saltgate.JobStatus.SUCCEEDED, job
    return jobs.list_returns(job.jid).items[0].value


def run_each_kind() -> None:
    listed = saltgate.JobRequest(tgt=["db1"], tgt_type="list", fun="test.echo", arg=["hello"])
    assert run_and_poll(listed) == "hello"
    runner = saltgate.JobRequest(kind=saltgate.JobKind.RUNNER, fun="test.arg", arg=[1])
    assert run_and_poll(runner)["args"] == [1]
    wheel = saltgate.JobRequest(kind=saltgate.JobKind.WHEEL, fun="key.list_all")
    assert "web1" in run_and_poll(wheel)["minions"]
    waves = saltgate.RolloutRequest(tgt="web1,db1", tgt_type="list", fun="test.ping", batch_size="50%", wait=True)
    rollout = saltgate.RolloutsApi(client).create_rollout(waves)
    assert rollout.status == saltgate.RolloutStatus.SUCCEEDED and len(rollout.waves) == 2, rollout


def filter_by_time(job: Any) -> None:
    for zone in timezone.utc, india, timezone(timedelta(hours=-8)):
        start = job.started_at.astimezone(zone)
        around = {"since": start, "until": start + timedelta(seconds=1)}
        assert [found.jid for found in jobs.list_jobs(metadata=own_jobs, **around).items] == [job.jid]
        assert jobs.list_jobs(metadata=own_jobs, until=start).items == []
        assert jobs.get_job_stats(**around).total.succeeded > 0
    an_hour_before = job.started_at.astimezone(india) - timedelta(hours=1)
    assert len(saltgate.AuditApi(client).list_audit(jid=job.jid, since=an_hour_before).items) == 1
    with refused(saltgate.Code.INVALID_REQUEST, "has no zone"):
        jobs.list_jobs(since=datetime.now())


def make_token() -> None:
    tokens = saltgate.TokensApi(client)
    tomorrow = datetime.now(india).replace(microsecond=0) + timedelta(days=1)
    token = tokens.create_token(saltgate.TokenRequest(name=tour, expires_at=tomorrow))
    assert token.expires_at == tomorrow, token
    tokens.revoke_token(token.id)


def export(job: Any) -> None:
    table = jobs.export_jobs("csv", metadata=own_jobs, since=job.started_at).decode()
    assert [row["jid"] for row in csv.DictReader(io.StringIO(table))] == ["'" + job.jid], table
    lines = jobs.export_jobs("ndjson", metadata=own_jobs).splitlines()
    assert [saltgate.Job.from_json(line).jid for line in lines] == [job.jid], lines


def read_files() -> None:
    files = saltgate.FilesApi(client)
    listing = files.list_files(path="tour")
    assert len(listing.items) == 2, listing
    for file in listing.items:
        content = Path(file_root, file.path).read_bytes()
        assert files.get_file_content(file.path) == content
        assert files.get_file_content(file.path, range="bytes=1-4") == content[1:5]
        assert file.etag in files.head_file_content_with_http_info(file.path).headers["Etag"]
    with refused(saltgate.Code.NOT_FOUND):
        files.get_file_content("tour/absent")


def read_fleet() -> None:
    assert saltgate.TargetsApi(client).preview_target(saltgate.PreviewRequest(tgt="web1")).matched == ["web1"]
    minions = saltgate.MinionsApi(client).list_minions(tgt="role:db", tgt_type="grain", grains=["role"]).items
    assert [(minion.id, minion.grains) for minion in minions] == [("db1", {"role": "db"})], minions


def follow_events() -> None:
    stream = saltgate.EventsApi(client).stream_events_without_preload_content(type=["job_ended"])
    jid = jobs.create_job(saltgate.JobRequest(tgt="web1", fun="test.ping")).jid
    events = (saltgate.Event.from_dict(json.loads(line[5:])) for line in stream if line.startswith(b"data:"))
    ended = next(event for event in events if event.jid == jid)
    assert ended.job.status == saltgate.JobStatus.SUCCEEDED, ended
    stream.close()


def log_out_under_a_stream() -> None:
    """The plain call for events returns once the stream ends, which it does with the login."""
    streaming = saltgate.ApiClient(settings)
    send = streaming.call_api

    def send_and_log_out(*args: Any, **kwargs: Any) -> Any:
        response = send(*args, **kwargs)
        saltgate.LoginApi(client).logout()
        return response

    streaming.call_api = send_and_log_out
    assert isinstance(saltgate.EventsApi(streaming).stream_events(), str)
    with refused(saltgate.Code.UNAUTHENTICATED):
        jobs.list_jobs()


log_in()
first_job = run_and_wait()
run_each_kind()
filter_by_time(first_job)
make_token()
export(first_job)
read_files()
read_fleet()
follow_events()
with refused(saltgate.Code.NO_MATCH):
    jobs.create_job(saltgate.JobRequest(tgt="nobody*", fun="test.ping"))
log_out_under_a_stream()
print("the tour is over")
