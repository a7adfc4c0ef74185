"""Gathers evidence about SSSD and jobs' login environments."""

from typing import TYPE_CHECKING, Optional, cast

from .._logs.sources import read_journal, read_log
from .._request import Request
from . import accounts, config, logins

if TYPE_CHECKING:
    from .types import SssdEvidence, SssdOptions

_PROVIDERS = ("ldap", "ad", "ipa")


def probe(request: Request) -> "SssdEvidence":
    """Return the sssd evidence."""
    asked = cast("SssdOptions", request.options)
    evidence = _logs_and_domains(request, asked)
    if asked.get("users"):  # They come last, since a lookup can make SSSD log.
        evidence["users"] = accounts.look_up(asked["users"])
    return evidence


def _logs_and_domains(request: Request, asked: "SssdOptions") -> "SssdEvidence":
    evidence = _lost_logins(request) if asked.get("slurmd", True) else logins.digest_slurmd([])
    evidence.update(_refused_launches(asked.get("slurmctld_log"), request.since))
    files = config.read_files()
    active = config.active_domains(config.merge(files))
    domains = {
        name: options for name, options in active.items() if options.get("id_provider", "").lower() in _PROVIDERS
    }
    if not domains:
        return {**evidence, "logs": {}, "domains": {}}
    from .activity import activity

    evidence.update(activity(list(domains), request.since))
    evidence["domains"] = {name: {"provider": options["id_provider"].lower()} for name, options in domains.items()}
    if evidence["logs"] or evidence["lost_logins"] or evidence.get("refused_launches"):
        from .inspection import inspect

        evidence.update(inspect(files, domains, evidence, asked))
    return evidence


def _lost_logins(request: Request) -> "SssdEvidence":
    """Return the lost logins. Every job logs its launch, so those lines are read only from the first failure on."""
    slurmd = request.slurmd()
    first = next(filter(logins.is_failure, slurmd.log([logins.IN_EVERY_FAILURE], request.since)), None)
    if first is None:
        return logins.digest_slurmd([])
    # A file's mtime is coarse, and can be earlier than the stamp of its last line.
    return logins.digest_slurmd(slurmd.log(logins.NEEDLES, max(request.since, (first.time or 0) - 60)))


def _refused_launches(path: Optional[str], since: float) -> "SssdEvidence":
    if path is None:
        return {}
    if path:
        return logins.digest_slurmctld(read_log(path, logins.CONTROLLER_NEEDLES, since))
    return logins.digest_slurmctld(read_journal(["--unit=slurmctld"], logins.CONTROLLER_NEEDLES, since))
