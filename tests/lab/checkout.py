"""This checkout, made importable as ansible_collections.nodemedic.slurm wherever it was cloned."""

import hashlib
from contextlib import suppress
from pathlib import Path

COLLECTION = "nodemedic.slurm"
ROOT = Path(__file__).resolve().parents[2]
COLLECTIONS_PATH = ROOT / ".cache" / "collections"
PARTS = ("galaxy.yml", "meta", "playbooks", "plugins", "roles")


def link() -> None:
    """Link the collection's parts one by one, because a link to the root would be a loop."""
    home = COLLECTIONS_PATH.joinpath("ansible_collections", *COLLECTION.split("."))
    home.mkdir(parents=True, exist_ok=True)
    up = Path(*[".."] * len(home.relative_to(ROOT).parts))
    for part in PARTS:
        with suppress(FileExistsError):
            (home / part).symlink_to(up / part)


def local_name(label: str) -> str:
    """Return a cluster name that is the same for every command in this checkout, and differs in the next."""
    return f"{label}-{hashlib.sha256(bytes(ROOT)).hexdigest()[:6]}"
