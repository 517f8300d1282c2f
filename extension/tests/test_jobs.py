"""The helper for returners. Its listing needs Salt, and is tested in a returner on a real master."""

from __future__ import annotations

import datetime
import json
import sys
import unittest
from unittest import mock

from loading import load

with mock.patch.dict(sys.modules, {name: mock.Mock() for name in ("salt", "salt.utils", "salt.utils.jid")}):
    jobs = load("_utils/saltgate_jobs")

PUBLISHED = {
    "cmd": "publish",
    "fun": "a.b",
    "arg": [],
    "tgt": "*",
    "key": "k",
    "kwargs": {"token": "t", "metadata": {}},
}
RETURN = {"cmd": "_return", "id": "web1", "fun": "a.b", "fun_args": [1], "return": True, "retcode": 0}


class Loads(unittest.TestCase):
    def test_the_login_goes_and_the_minions_stay(self) -> None:
        want = {"fun": "a.b", "arg": [], "tgt": "*", "metadata": {}, "Minions": ["a", "b"]}
        self.assertEqual(jobs.load_to_store(PUBLISHED, {"b", "a"}), want)

    def test_a_return_does_not_replace_its_load(self) -> None:
        self.assertIsNone(jobs.load_to_store(RETURN))

    def test_a_scheduled_job_has_no_other_load(self) -> None:
        want = {"fun": "a.b", "arg": [1], "tgt": "web1", "tgt_type": "glob", "Minions": ["web1"]}
        self.assertEqual(jobs.load_to_store({**RETURN, "schedule": "nightly"}), want)

    def test_an_existing_store_is_read_as_it_is(self) -> None:
        stored = json.dumps({**PUBLISHED, "expr_form": "grain"}).encode()
        self.assertEqual(
            jobs.get_load(stored), {"fun": "a.b", "arg": [], "tgt": "*", "tgt_type": "grain", "metadata": {}}
        )
        self.assertEqual(jobs.get_load(None), {})


class Returns(unittest.TestCase):
    def test_json_holds_any_value(self) -> None:
        stored = json.dumps(jobs.return_to_store({"return": {80: (b"\xff", datetime.date(2020, 1, 2))}}))
        self.assertEqual(json.loads(stored), {"return": {"80": [{"$bytes": "/w=="}, "2020-01-02"]}})

    def test_a_bad_record_hides_no_other(self) -> None:
        with self.assertLogs(level="WARNING"):
            got = jobs.get_jid([("db1", '{"return": tr'), ("web1", json.dumps(RETURN))])
        self.assertEqual(got, {"web1": {"return": True, "retcode": 0}})
