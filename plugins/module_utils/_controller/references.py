"""The part of the survey that nodes are compared with: slurm.conf, the MUNGE key, and users who should resolve."""

from typing import TYPE_CHECKING, Dict

from .._nodes.munge import key_tag
from .._slurm.accounting import has_accounting
from .._slurm.client import Record, Slurm
from .._slurm.node import Node
from .._startup.controller import own_conf
from .recent_users import recent_users

if TYPE_CHECKING:
    from .types import References


def references(slurm: Slurm, closed: Dict[str, Node], config: Record) -> "References":
    return {
        "recent_users": recent_users(slurm, closed, has_accounting(config)),
        "conf": own_conf(config),
        "key_tag": key_tag(config.get("AuthInfo")) if "munge" in config.get("AuthType", "") else None,
    }
