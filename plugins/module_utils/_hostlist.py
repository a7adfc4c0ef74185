"""Slurm hostlists, for where there is no scontrol to ask."""

import itertools
import re
from typing import Dict, Iterable, List, Tuple

from ._errors import MedicError

MAX_NAMES = 200000
_ITEM = re.compile(r"(?:[^\s,\[\]]|\[[^\[\]]*\])+")
_RANGE = re.compile(r"([0-9]+)(?:-([0-9]+))?")
_NUMBERED = re.compile(r"(.*?)([0-9]+)")


def expand(hostlist: str) -> List[str]:
    """Turn `c[01-02],gpu7` into its names."""
    if _ITEM.sub("", hostlist).replace(",", "").strip():
        raise MedicError(f"the hostlist {hostlist!r} has unbalanced brackets")
    names: List[str] = []
    for item in _ITEM.findall(hostlist):
        pieces = re.split(r"\[(.*?)\]", item)
        choices = [_numbers(piece) if index % 2 else [piece] for index, piece in enumerate(pieces)]
        names.extend(map("".join, itertools.islice(itertools.product(*choices), MAX_NAMES + 1)))
        _check_size(len(names))
    return names


def _numbers(ranges: str) -> List[str]:
    numbers: List[str] = []
    for part in ranges.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise MedicError(f"[{ranges}] in a hostlist is not a list of numbers and ranges")
        low, high = int(match[1]), int(match[2] or match[1])
        if low > high:
            raise MedicError(f"the hostlist range {part} runs backwards")
        _check_size(len(numbers) + high - low + 1)
        numbers.extend(str(number).zfill(len(match[1])) for number in range(low, high + 1))
    return numbers


def _check_size(count: int) -> None:
    if count > MAX_NAMES:
        raise MedicError(f"a hostlist may hold at most {MAX_NAMES} names")


def compress(names: Iterable[str]) -> str:
    """Turn names into a hostlist; the inverse of `expand`, but for order and repeats."""
    families: Dict[Tuple[str, bool], List[str]] = {}
    for name in set(names):
        match = _NUMBERED.fullmatch(name)
        families.setdefault((match[1] if match else name, bool(match)), []).append(match[2] if match else "")
    return ",".join(
        prefix + (numbers[0] if len(numbers) == 1 else f"[{_ranges(numbers)}]")
        for (prefix, _numbered), numbers in sorted(families.items())
    )


def _ranges(numbers: List[str]) -> str:
    runs: List[List[str]] = []
    for number in sorted(numbers, key=lambda digits: (len(digits), digits)):
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(low if low == high else f"{low}-{high}" for low, high in runs)
