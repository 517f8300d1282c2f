"""ETags, and the records that spare an unchanged file a second hashing."""

from __future__ import annotations

import hashlib
import os
import pathlib
import tempfile
import time
import unittest
from typing import Any
from unittest import mock

from loading import load

etags = load("shared/_saltgate_etags")
Entry = etags.Entry


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class SummarizeTest(unittest.TestCase):
    def test_agrees_with_the_gateway(self) -> None:
        """The tree and the ETag are those of normalize's own test."""
        hello = sha256(b"hello\n")
        tree = [Entry("é", "f", etag=hello), Entry("x", "f", etag=hello), Entry("x", "d"), Entry("gone", "f")]
        root = etags.summarize(tree)[0]
        self.assertEqual(root.etag, "6a947181c885a98dcfef8abe35080b0e3b5ccf523607cc4788654c258d4e4b0f")
        self.assertEqual(root.size, 4)

    def test_adds_parents_with_the_latest_time(self) -> None:
        tree = [Entry("a/b/f", "f", time=7), Entry("a-b", "d", time=9), Entry("a/g", "f", time=3)]
        directories = [(e.path, e.size, e.time) for e in etags.summarize(tree) if e.type == "d"]
        self.assertEqual(directories, [("", 2, 9), ("a", 2, 7), ("a-b", 0, 9), ("a/b", 1, 7)])

    def test_a_change_reaches_only_the_path_to_the_root(self) -> None:
        def summary(etag: str) -> set[tuple[str, str]]:
            tree = [Entry("a/b/f", "f", etag=etag), Entry("a/c/g", "f", etag="1"), Entry("z/h", "f", etag="2")]
            return {(entry.path, entry.etag) for entry in etags.summarize(tree)}

        self.assertEqual({path for path, _ in summary("old") - summary("new")}, {"", "a", "a/b", "a/b/f"})


class RecordsTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.store = etags.store_path(folder.name, "../any text")
        self.file = self.folder / "file"
        self.file.write_bytes(b"one")

    def look(self, records: Any, age: float = 60) -> tuple[str, int]:
        """Return the file's ETag, when it is that many seconds old, and how often it was hashed."""
        now = self.file.stat().st_ctime + age
        with mock.patch.object(etags, "content_etag", wraps=etags.content_etag) as hashing:
            with mock.patch("time.time", return_value=now):
                etag = records.describe("dir/file", str(self.file))[0]
            return etag, hashing.call_count

    def recorded(self) -> Any:
        records = etags.Records(self.store)
        self.assertEqual(self.look(records), (sha256(b"one"), 1))
        records.save("", {"dir/file"})
        return etags.Records(self.store)

    def test_an_unchanged_file_is_hashed_once_across_restarts(self) -> None:
        self.assertEqual(self.look(self.recorded()), (sha256(b"one"), 0))

    def test_a_rewrite_that_keeps_size_and_mtime_is_noticed(self) -> None:
        records, before = self.recorded(), self.file.stat()
        while self.file.stat().st_ctime_ns == before.st_ctime_ns:
            time.sleep(0.01)
            self.file.write_bytes(b"two")
            os.utime(self.file, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.look(records), (sha256(b"two"), 1))

    def test_a_file_that_just_changed_is_not_recorded(self) -> None:
        records = etags.Records()
        self.look(records, age=0.5)
        self.assertEqual(self.look(records), (sha256(b"one"), 1))

    def test_only_names_that_left_the_listed_prefix_are_forgotten(self) -> None:
        self.recorded().save("other/", set())
        self.assertEqual(self.look(etags.Records(self.store))[1], 0)
        etags.Records(self.store).save("dir/", set())
        self.assertEqual(self.look(etags.Records(self.store))[1], 1)

    def test_a_damaged_store_is_ignored(self) -> None:
        self.recorded()
        for damage in (b'{"dir/file": ["1', b"[]", b"\xff\x00"):
            pathlib.Path(self.store).write_bytes(damage)
            self.assertEqual(self.look(etags.Records(self.store)), (sha256(b"one"), 1))

    def test_what_is_no_file_has_no_etag(self) -> None:
        os.mkfifo(self.folder / "pipe")
        for name in ("pipe", "missing", "."):
            self.assertIsNone(etags.Records().describe(name, str(self.folder / name)))
