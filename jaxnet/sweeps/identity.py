"""Deciding whether a folder holds the same experiment, so that two are never mixed."""

import hashlib
import json
from typing import Any

import jax
import numpy as np

from jaxnet.core.hardware import devices
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import padded, round_capacity
from jaxnet.sweeps import source
from jaxnet.sweeps.layout import Layout, default_dims
from jaxnet.sweeps.node_labels import as_records
from jaxnet.sweeps.plain import PlainTrial
from jaxnet.sweeps.plan import Plan
from jaxnet.sweeps.store import Request, Store
from jaxnet.sweeps.trial import Instance, TracedTrial, Trial

SAME_THROUGHOUT = ("trial", "seed", "parameters", "shared", "precision")
AS_IN_FORMAT_1 = (
    "if the graph is the same, pass jaxnet.as_graph(graph) to keep the order of its nodes, with "
    "weight=None if it was read as unweighted"
)


class Identity:
    """What this run's experiment is, as far as that can be told without running it."""

    def __init__(self, store: Store, trial: Trial, plan: Plan, layout: Layout) -> None:
        self._store, self._trial, self._graphs = store, trial, plan.graphs
        self._fingerprints: dict[str, str] = {}
        self.trusted: set[str] = set()
        """The fingerprints that cover this run's trial whole."""
        platform = devices()[0].platform
        request = {
            "trial": trial_name(trial),
            "seed": plan.seed,
            "parameters": sorted(plan.axes),
            "shared": plan.shared,
            "precision": layout.attributes["precision"],
            "variables": {name: variable._asdict() for name, variable in layout.variables.items()},
            "data": {str(label): _edge_digest(graph) for label, graph in plan.graphs.items()},
            "labels": as_records(layout.labels),
            "software": f"jax {jax.__version__}, jaxnet {source.digest()}, {platform}",
            "grid": plan.axes,
            "replicates": plan.replicates,
            "attributes": layout.attributes,
        }
        self._request: Request = json.loads(json.dumps(request))

    def add(self, traced: TracedTrial | PlainTrial) -> None:
        if isinstance(traced, PlainTrial):
            return  # Only its values can tell it from another.
        self._fingerprints[traced.instance.name] = traced.fingerprint
        if not traced.calls_out:
            self.trusted.add(traced.fingerprint)

    def request(self) -> Request:
        return self._request | {"programs": dict(sorted(self._fingerprints.items()))}

    def adds_names(self, requests: list[Request]) -> bool:
        """Whether this run has labels for nodes or names for axes that no request holds."""
        own = self._request
        has_new_axes = all(
            with_axes_named(stored["variables"], own["variables"]) != stored["variables"]
            for stored in requests
        )
        known = [record for stored in requests for record in stored.get("labels", [])]
        return has_new_axes or any(record not in known for record in own["labels"])

    def require_same(self, stored: Request) -> None:
        """Refuse a folder whose request shows that it holds another experiment."""
        for field in SAME_THROUGHOUT:
            if stored[field] != (own := self._request[field]):
                raise refusal(self._store, f"{field} {stored[field]!r}, not {own!r}")
        theirs, ours = stored["variables"], self._request["variables"]
        both = with_axes_named(theirs, ours)
        if both != with_axes_named(ours, theirs) or _has_axis_of_two_lengths(both):
            raise refusal(self._store, f"variables {theirs!r}, not {ours!r}")
        for label, graph in self._graphs.items():
            if (digest := stored["data"].get(str(label))) is not None:
                is_format_1 = stored["format_version"] == 1
                own = _slot_digests(graph) if is_format_1 else [self._request["data"][str(label)]]
                if digest not in own:
                    difference = f"other data: the graph {str(label)!r} differs"
                    raise refusal(self._store, difference, AS_IN_FORMAT_1 * is_format_1)
        # Other software traces the same trial to other code, so then only values can tell.
        if stored["software"] == self._request["software"]:
            for instance, fingerprint in stored["programs"].items():
                self._require_fingerprint(instance, fingerprint)

    def _require_fingerprint(self, instance: str, fingerprint: str) -> None:
        changed = refusal(self._store, f"another version of the trial {self._request['trial']!r}")
        if instance not in self._fingerprints:
            try:
                self.add(TracedTrial(self._trial, Instance(**json.loads(instance))))
            except Exception as error:  # The stored trial did run there.
                raise changed from error
        if self._fingerprints[instance] != fingerprint:
            raise changed


def with_axes_named(variables: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """Results whose axes have no names take those in `others`, since a name changes no value."""
    named = dict(variables)
    for name, variable in variables.items():
        if name in others and variable["dims"] == default_dims(name, len(variable["shape"])):
            named[name] = variable | {"dims": others[name]["dims"]}
    return named


def _has_axis_of_two_lengths(variables: dict[str, Any]) -> bool:
    axes = {axis for v in variables.values() for axis in zip(v["dims"], v["shape"], strict=True)}
    return len(axes) > len(dict(axes))


def trial_name(trial: Any) -> str:
    function = getattr(trial, "func", trial)
    return str(getattr(function, "__name__", type(function).__name__))


def refusal(store: Store, difference: str, remedy: str = "") -> ValueError:
    advice = ", or ".join(filter(None, [remedy, "choose another folder"]))
    return ValueError(f"{store.folder} holds a sweep with {difference}; {advice}")


def _edge_digest(graph: Graph) -> str:
    used = np.asarray(graph.senders) < graph.num_nodes
    edges = [np.asarray(field)[used] for field in (graph.senders, graph.receivers, graph.weights)]
    return _digest(graph, edges)


def _slot_digests(graph: Graph) -> list[str]:
    """Format 1 knows a graph by its unused slots too: its own, or those that `data=` gave it."""
    roomy = padded(graph, graph.num_nodes, round_capacity(graph.num_nodes, graph.capacity))
    return [_digest(g, [g.senders, g.receivers, g.weights]) for g in (graph, roomy)]


def _digest(graph: Graph, edges: list[Any]) -> str:
    digest = hashlib.sha256(f"{graph.num_nodes} {graph.directed}".encode())
    for field in (*edges, graph.node_mask):
        digest.update(np.asarray(field, "<f8").tobytes())
    return digest.hexdigest()
