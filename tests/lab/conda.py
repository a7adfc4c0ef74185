"""Programs from conda-forge, kept beside the images."""

import shutil
import sys
from pathlib import Path

from lab.images import CACHE
from lab.machine import LabError, locked, run


def installer() -> str | None:
    """Return a conda client, if this machine has one."""
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def prefix_of(package: str, version: str) -> Path:
    """Return the folder that holds the package and what it needs, fetching them the first time."""
    prefix = CACHE / "conda" / f"{package}-{version}"
    with locked(Path(f"{prefix}.lock")):
        if not (prefix / "complete").exists():
            client = installer()
            if client is None:
                raise LabError(f"{package} {version} comes from conda-forge, which needs micromamba, mamba or conda")
            print(f"Fetching {package} {version} into {prefix} (once)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            options = ("--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge")
            run(client, "create", *options, f"{package}={version}", timeout=900)
            (prefix / "complete").touch()
    return prefix


def archive(prefix: Path, *folders: str) -> bytes:
    """Return some folders of a prefix as a tar file, to unpack on a host."""
    return run("tar", "--create", "--directory", prefix, "--exclude=*.a", *folders)
