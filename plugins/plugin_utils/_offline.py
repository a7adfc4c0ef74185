"""The rules and the policy on evidence that a site's own playbook has gathered."""

from __future__ import annotations

import time
from typing import Any

from ..module_utils._errors import MedicError
from ._diagnosis import diagnose
from ._policy import plan
from ._run import Run
from ._selection import check_selection
from ._settings import load_settings, plain, setting_names
from ._site import Cluster, Host, Site
from ._targets import match_nodes


def judge(evidence: Any, cluster: Any, variables: dict[str, Any]) -> Run:
    by_host = plain(evidence)
    if not isinstance(by_host, dict) or not all(
        isinstance(item, dict) and "errors" in item for item in by_host.values()
    ):
        raise MedicError("the input must map each host's name to the `evidence` that host_evidence returned for it")
    unknown = set(variables) - (set(setting_names()) - {"medic_hook_sources"})
    if unknown:
        raise MedicError(f"this filter does not take {', '.join(sorted(unknown))}")
    site = Site(load_settings(plain(variables)), Cluster({}, time.time()))
    check_selection(site.settings)
    if cluster:
        site.cluster = Cluster.from_survey(plain(cluster), site.settings.site_reasons)
    matched = match_nodes([view.slurm for view in site.cluster.nodes.values()], list(by_host), lambda _host: None)
    node_of = {host: site.cluster.nodes[node] for node, host in matched.items()}
    site.hosts = {name: Host(name, node_of.get(name), evidence=found) for name, found in by_host.items()}
    findings = diagnose(site)
    return Run("diagnose", site, findings=findings, cases=plan(site, findings))
