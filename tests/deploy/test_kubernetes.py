"""The manifests, against Kubernetes's schemas and against each other. No cluster is started."""

import sys
import unittest
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from harness import BUILD, PreloadTest
from installation import DEPLOY

MANIFESTS = DEPLOY / "kubernetes"
sys.path.insert(0, str(BUILD / "manifest-checker"))


def documents_in(text: str) -> list[Any]:
    return list(import_module("yaml").safe_load_all(text))


@unittest.skipUnless(find_spec("kubernetes_validate"), "run `scripts/setup test` first")
class KubernetesTest(PreloadTest):
    def test_each_fits_the_schemas_and_has_no_unknown_field(self) -> None:
        for path in MANIFESTS.glob("*.yaml"):
            for document in documents_in(path.read_text()):
                import_module("kubernetes_validate").validate(document, "1.34", strict=True)

    def test_a_pods_variables_hold_it_to_one_replica_under_its_own_name(self) -> None:
        [config_map] = documents_in((MANIFESTS / "time-slicing-config.yaml").read_text())
        [resource] = documents_in(config_map["data"]["config"])[0]["sharing"]["timeSlicing"]["resources"]
        [job] = documents_in((MANIFESTS / "limited-jobs.yaml").read_text())
        [container] = job["spec"]["template"]["spec"]["containers"]
        self.assertEqual(container["resources"]["limits"], {f"{resource['name']}.shared": 1})

        pod = {"metadata.name": "elastic-limited-x7k2p"}
        settings = {
            each["name"]: each.get("value") or pod[each["valueFrom"]["fieldRef"]["fieldPath"]]
            for each in container["env"]
        }
        run = self.scenario("allocate", settings | {"ELASTIC_CACHE_DIR": self.cache}, steps="plain:2")
        [usage] = run.report["usage"]
        self.assertEqual((run.messages, run.report["process"]["job"]), ([], pod["metadata.name"]))
        self.assertEqual(usage["compute_limit"], 1 / resource["replicas"])
        self.assertLess(usage["memory_limit_bytes"], (16 << 30) / resource["replicas"])
