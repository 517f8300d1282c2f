"""Put targets through Salt's client, master and minion code, with no daemon.

It reads a fleet and targets as msgpack from standard input, and writes the answers likewise.
The one argument is an empty folder for the master's keys and cache.
"""

import functools
import importlib
import logging
import pathlib
import sys
import warnings
from typing import Any

import salt.client
import salt.config
import salt.minion
import salt.payload
import salt.utils.minions

Fields = dict[str, Any]

HAS_RESOURCES = hasattr(salt.utils.minions, "update_resource_index")
MATCHERS = [
    "compound",
    "glob",
    "grain",
    "grain_pcre",
    "ipcidr",
    "list",
    "pcre",
    "pillar",
    "pillar_exact",
    "pillar_pcre",
]
if HAS_RESOURCES:
    MATCHERS += ["resource", "managing_minion"]


def load_matchers() -> Fields:
    """Give the minion's matchers, without Salt's loader."""
    modules: Fields = {
        name: importlib.import_module(f"salt.matchers.{name}_match")
        for name in MATCHERS
    }
    matchers = {f"{name}_match.match": module.match for name, module in modules.items()}
    modules["compound"].__context__ = {"matchers": matchers}
    if HAS_RESOURCES:
        modules["resource"]._iter_resource_ids = lambda opts, kind: opts[
            "resources"
        ].get(kind, [])
        modules["resource"]._type_is_matchable = lambda opts, kind, enabled: (
            kind in enabled
        )
    return matchers


def make_minion(opts: Fields, resources: list[Fields], matchers: Fields) -> Any:
    """Make a minion that can do nothing but decide about a job."""
    ids: dict[str, list[str]] = {}
    for resource in resources:
        ids.setdefault(resource["type"], []).append(resource["id"])
    grains = {f"{r['type']}:{r['id']}": r["grains"] for r in resources if r["grains"]}

    def collect_grains(wanted: Fields = ids) -> Fields:
        return {
            name: own
            for name, own in grains.items()
            if name.partition(":")[0] in wanted
        }

    minion = salt.minion.Minion.__new__(salt.minion.Minion)
    minion.opts = dict(opts, resources=ids, resource_types=list(ids))
    minion.matchers = {
        name: functools.partial(match, opts=minion.opts)
        for name, match in matchers.items()
    }
    minion.destroy = lambda: None
    minion._iter_resource_ids = ids.get
    minion._collect_resource_grains = collect_grains
    return minion


def make_master(root: pathlib.Path, asked: Fields) -> Any:
    """Write the keys, cached data and resources, and give the master's matcher."""
    opts = dict(
        salt.config.DEFAULT_MASTER_OPTS,
        pki_dir=str(root),
        cachedir=str(root / "cache"),
        __role="master",
    )
    opts.update(nodegroups=asked["nodegroups"], sock_dir=str(root), id="master")
    (root / "minions").mkdir()
    master = salt.utils.minions.CkMinions(opts)
    for minion in asked["minions"]:
        (root / "minions" / minion["id"]).write_text("key")
        if minion["cached"] and HAS_RESOURCES:
            master.cache.store("grains", minion["id"], minion["grains"])
            master.cache.store("pillar", minion["id"], minion["pillar"])
        elif minion["cached"]:
            master.cache.store(
                "minions/" + minion["id"],
                "data",
                {k: minion[k] for k in ("grains", "pillar")},
            )
    managed: dict[str, dict[str, list[str]]] = {}
    for resource in asked["resources"]:
        managed.setdefault(resource["minion"], {}).setdefault(
            resource["type"], []
        ).append(resource["id"])
        if resource["grains"]:
            master.cache.store(
                "resource_grains",
                f"{resource['type']}:{resource['id']}",
                resource["grains"],
            )
    for minion_id, resources in managed.items():
        salt.utils.minions.update_resource_index(opts, minion_id, resources)
    master.cache.fetch = functools.cache(master.cache.fetch)
    if HAS_RESOURCES:
        master.key.list_keys = functools.cache(master.key.list_keys)
    return master


class Fleet:
    """A master with its minions and a client."""

    def __init__(self, root: pathlib.Path, asked: Fields) -> None:
        self.master = make_master(root, asked)
        matchers = load_matchers()
        self.minions = {
            m["id"]: make_minion(
                m, [r for r in asked["resources"] if r["minion"] == m["id"]], matchers
            )
            for m in asked["minions"]
        }
        self.client = salt.client.LocalClient.__new__(salt.client.LocalClient)
        self.client.opts, self.client.key, self.client.salt_user, self.client.event = (
            self.master.opts,
            "",
            "",
            None,
        )

    def predict(self, tgt: Any, tgt_type: str, delimiter: str) -> list[str]:
        """Give the ids that the master expects."""
        return sorted(
            set(self.master.check_minions(tgt, tgt_type, delimiter)["minions"])
        )

    def publish(self, load: Fields) -> tuple[list[str], list[str]]:
        """Give the minions that take a job, and the resources that they run it on."""
        minions, resources = [], []
        for minion_id, minion in self.minions.items():
            own = dict(load)
            if minion._target_load(own) and own.get("minion_is_target", True):
                minions.append(minion_id)
            resources += [
                resource["id"] for resource in own.get("resource_targets", [])
            ]
        return sorted(minions), resources

    def answer(self, tgt: Any, tgt_type: str, delimiter: str) -> Fields:
        """Follow one target from the client to the minions."""
        found: Fields = {
            "master": self.predict(tgt, tgt_type, delimiter),
            "minion": [],
            "runs": [],
            "raises": False,
        }
        try:
            load = dict(
                self.client._prep_pub(tgt, "test.ping", [], tgt_type, "", "", 5),
                delimiter=delimiter,
            )
        except Exception:  # noqa: BLE001 - The client refuses the target.
            return found
        found["sent"] = load["tgt"]
        expected = self.predict(load["tgt"], load["tgt_type"], delimiter)
        if hasattr(self.master, "get_resource_owners"):
            load["resource_owners"] = self.master.get_resource_owners(
                expected, load["tgt"], load["tgt_type"]
            )
        try:
            found["minion"], resources = self.publish(load)
        except Exception:  # noqa: BLE001 - The minion's matcher raises.
            return dict(found, raises=True)
        if expected:
            found["runs"] = sorted({*found["minion"], *resources})
        return found


def main() -> None:
    """Answer every target."""
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    asked = salt.payload.loads(sys.stdin.buffer.read())
    fleet = Fleet(pathlib.Path(sys.argv[1]), asked)
    sys.stdout.buffer.write(
        salt.payload.dumps([fleet.answer(*target) for target in asked["targets"]])
    )


main()
