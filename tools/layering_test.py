"""Shows that each layering rule can fail. Run as `python -m unittest tools.layering_test`."""

import json
import unittest

from tools import layering

CLEAN = {
    "//trainer:train": ["//models:builder", "//eval:report", "//base:file", "//trainer:train.cc"],
    "//models:builder": ["//anchors:anchors", "//ops:conv"],
    "//anchors:anchors": ["//ops:nms"],
    "//ops:roi_pool": ["//tensor:tensor"],
    "//ops:nms": ["//tensor:tensor", "//third_party:absl"],
    "//ops:conv": ["//ops:nms", "//third_party:onednn"],
    "//third_party:absl": ["@frcnn_deps//:absl"],
}


def violations(graph: dict[str, list[str]]) -> list[str]:
    lines = [json.dumps({"rule": {"name": name, "ruleInput": inputs}}) for name, inputs in graph.items()]
    return list(layering.violations(layering.read_graph(lines)))


class LayeringTest(unittest.TestCase):
    def test_accepts_downward_edges(self) -> None:
        self.assertEqual(violations(CLEAN), [])

    def test_refuses_each_kind_of_bad_edge(self) -> None:
        for target, dependency, message in [
            ("//anchors:anchors", "//trainer:solver", "anchors/ may not use trainer/"),
            ("//models:builder", "//eval:report", "models/ may not use eval/"),
            ("//ops:conv", "//data:image", "ops/ may not use data/"),
            ("//base:file", "//tensor:tensor", "base/ may not use tensor/"),
            ("//data:image", "@frcnn_deps//:opencv", "not through //third_party"),
            ("//misc:util", "//base:file", "misc/ has no row"),
            ("//ops:nms", "//third_party:opencv", "//anchors:anchors -> //ops:nms -> //third_party:opencv"),
            ("//anchors:anchors", "//ops:conv", "//anchors:anchors -> //ops:conv -> //third_party:onednn"),
        ]:
            with self.subTest(target=target, dependency=dependency):
                (found,) = violations({**CLEAN, target: [dependency]})
                self.assertIn(message, found)

    def test_refuses_a_failed_query(self) -> None:
        self.assertIn("//anchors:anchors is not in the query's output", violations({}))
