"""What a probe is asked."""

from typing import TYPE_CHECKING, Any, Dict, List, NamedTuple, Optional, Sequence

from ._logs.sources import Excerpt
from ._slurm.slurmd import Slurmd

if TYPE_CHECKING:
    from ._logs.types import Sighting


class Request(NamedTuple):
    node: Optional[str]  # this host's NodeName
    since: float  # logs count from this epoch time
    slurm_bin_dir: Optional[str]
    options: Dict[str, Any]  # the subject's own
    excerpt: Optional[Excerpt] = None  # It spares `slurmd().log` a pass of its own.
    sightings: Sequence["Sighting"] = ()
    found: Optional[List[Slurmd]] = None  # Requests that share this list find slurmd and read its config only once.

    def slurmd(self) -> Slurmd:
        found = [] if self.found is None else self.found
        if not found:
            found.append(Slurmd(self.node, self.slurm_bin_dir, self.excerpt))
        return found[0]
