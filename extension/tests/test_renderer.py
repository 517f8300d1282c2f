"""Which keywords the renderer rewrites, and which it leaves."""

from __future__ import annotations

import copy
import unittest
from typing import Any

from loading import CommandExecutionError, load

render = load("_renderers/saltgate").render

WORDS = ("tgt_type", "expr_form", "match")
TARGET = {"tgt": "role:db"}
STATE_TOP: dict[str, Any] = {}
PILLAR_TOP = {"_pillar_rend": True}
SLS = {"sls": "deploy"}
REACTOR = {"tag": "some/event", "data": {}}


def rendered(document: Any, how: dict[str, Any]) -> Any:
    """Call the renderer as salt.template.compile_template does."""
    kwargs = dict(how)
    return render(document, "base", kwargs.pop("sls", ""), **kwargs)


def places(*keywords: dict[str, Any]) -> list[tuple[Any, dict[str, Any], str]]:
    """Return the keywords in each place that takes a target, with the word that Salt reads there."""
    arguments = [TARGET, *keywords]
    merged = {key: value for item in arguments for key, value in item.items()}
    return [
        ({"base": {"role:db": ["db", *keywords]}, "include": ["more"]}, STATE_TOP, "match"),
        ({"base": {"*": [{"subfilter": {"role:db": ["db", *keywords]}}]}}, STATE_TOP, "match"),
        ({"base": {"role:db": ["db", {"order": 1}, *keywords]}}, PILLAR_TOP, "match"),
        ({"id": {"salt.state": arguments}}, SLS, "tgt_type"),
        ({"id": {"salt.state": arguments}}, STATE_TOP, "tgt_type"),
        ({"id": {"salt": ["function", *arguments]}}, SLS, "tgt_type"),
        ({"id": {"salt.function": [{"names": ["a", {"b": arguments}]}]}}, SLS, "tgt_type"),
        ({"id": {"salt.runner": [{"name": "manage.up"}, *arguments]}}, SLS, "tgt_type"),
        ({"extend": {"id": {"salt.state": list(keywords)}}}, SLS, "tgt_type"),
        ({"id": {"local.test.ping": arguments}}, REACTOR, "tgt_type"),
        ({"id": {"cmd.test.ping": arguments}}, REACTOR, "tgt_type"),
        ({"id": {"runner.manage.up": arguments}}, REACTOR, "tgt_type"),
        ({"id": {"runner.manage.up": [{"args": arguments}]}}, REACTOR, "tgt_type"),
        ({"id": {"runner.manage.up": [{"args": merged}]}}, REACTOR, "tgt_type"),
    ]


class RendererTest(unittest.TestCase):
    def assert_means_grain(self, *keywords: dict[str, Any]) -> None:
        for index, (document, how, word) in enumerate(places(*keywords)):
            with self.subTest(document=document):
                before = copy.deepcopy(document)
                self.assertEqual(rendered(document, how), places({word: "grain"})[index][0])
                self.assertEqual(document, before)

    def test_each_word_becomes_the_one_that_salt_reads(self) -> None:
        for word in WORDS:
            self.assert_means_grain({word: "grain"})

    def test_words_that_agree_or_are_empty_leave_one(self) -> None:
        self.assert_means_grain(*({word: "grain"} for word in WORDS))
        self.assert_means_grain({"tgt_type": ""}, {"expr_form": "grain"}, {"match": None})

    def test_words_that_disagree_are_an_error(self) -> None:
        for document, how, _ in places({"match": "grain"}, {"tgt_type": "pillar"}):
            with self.subTest(document=document), self.assertRaisesRegex(
                CommandExecutionError, "match: grain and tgt_type"
            ):
                rendered(document, how)

    def test_other_uses_are_untouched(self) -> None:
        lookalike = {"tgt": "web1", "match": "^listen"}
        cases: list[tuple[Any, dict[str, Any]]] = [
            ({"id": {"file.line": [{"match": "^listen"}]}}, SLS),
            ({"id": {"file.line": [{"match": "^listen"}]}}, STATE_TOP),
            ({"id": {"file.serialize": [{"dataset": lookalike}]}}, SLS),
            ({"id": {"salt.state": [TARGET, {"pillar": lookalike}]}}, SLS),
            ({"id": {"salt.wheel": [{"name": "key.accept"}, {"match": "web1"}]}}, SLS),
            ({"id": {"salt.runner": [{"name": "own.thing"}, {"match": "web1"}]}}, SLS),
            ({"id": {"salt.state": [TARGET, {"match": "grain"}]}}, {**SLS, **PILLAR_TOP}),
            ({"id": {"wheel.key.accept": [{"match": "web1"}]}}, REACTOR),
            ({"id": {"local.file.line": [TARGET, {"args": [{"match": "^listen"}]}]}}, REACTOR),
            ({"base": {"a": [{"match": "pcre"}, {"match": "glob"}], "b": "one", "c": None}}, STATE_TOP),
            ({"include": ["a"], "id": "test.nop", 1: {2: [3, None]}}, SLS),
        ]
        for document, how in cases:
            with self.subTest(document=document):
                self.assertEqual(rendered(copy.deepcopy(document), how), document)

    def test_a_keyword_keeps_its_neighbours_in_one_item(self) -> None:
        top = rendered({"base": {"role:db": [{"tgt_type": "grain", "order": 2}, "db"]}}, PILLAR_TOP)
        self.assertEqual(top, {"base": {"role:db": [{"order": 2}, "db", {"match": "grain"}]}})

    def test_it_takes_an_empty_file_and_refuses_text(self) -> None:
        self.assertEqual(rendered(None, SLS), {})
        with self.assertRaisesRegex(CommandExecutionError, "put it last"):
            rendered("base: {}", SLS)
