"""Runs a job through the generated Python client: job.py URL USER PASSWORD TARGET."""

import json
import sys

import saltgate_client as saltgate

url, user, password, target = sys.argv[1:]
settings = saltgate.Configuration(host=url + "/api/v1")
settings.retries = False  # A job that may have been sent must not be sent again.
client = saltgate.ApiClient(settings)

login = saltgate.LoginApi(client).login(saltgate.LoginRequest(username=user, password=password))
settings.access_token = login.token

request = saltgate.JobRequest(tgt=target, fun="test.arg", arg=[1], kwarg={"language": "python"}, wait=True)
try:
    job = saltgate.JobsApi(client).create_job(request)
except saltgate.ApiException as refusal:
    sys.exit(refusal.data.code.value)

print(job.jid, job.status.value)
for answer in saltgate.JobsApi(client).list_returns(job.jid).items:
    print(answer.minion, answer.status.value, json.dumps(answer.value))
