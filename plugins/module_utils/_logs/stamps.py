"""The time stamps that Slurm, SSSD, syslog and the journal write. One without a zone is local time."""

import calendar
import re
import time
from typing import Optional, Sequence

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_CLOCK = r"(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))?"
_ISO = re.compile(rf"(\d{{4}})-(\d\d)-(\d\d)(?:T| +){_CLOCK}(Z|[+-]\d\d:?\d\d)?")
_NAMED = re.compile(rf"(?:\w{{3}} )?(\w{{3}}) +(\d{{1,2}}) {_CLOCK}(?: (\d{{4}})\b(?![ \w]))?")
_EPOCH = re.compile(r"\d{9,10}(?:\.\d+)?$")
_DAY = 86400


def parse_time(text: str) -> Optional[float]:
    """Return the epoch time that `text` starts with, or None."""
    match = _ISO.match(text)
    if match:
        return _epoch(match.groups()[:6], match[7], match[8])
    match = _NAMED.match(text)
    if match and match[1] in _MONTHS:
        rest = (str(_MONTHS.index(match[1]) + 1), *match.groups()[1:5])
        return _epoch((match[7], *rest), match[6], None) if match[7] else _latest(rest, match[6])
    return float(text) if _EPOCH.match(text) else None


def _latest(fields: Sequence[str], fraction: Optional[str]) -> Optional[float]:
    """A stamp without a year is from the last twelve months."""
    year = time.localtime().tm_year
    moment = _epoch((str(year), *fields), fraction, None)
    if moment and moment > time.time() + _DAY:
        return _epoch((str(year - 1), *fields), fraction, None)
    return moment


def _epoch(fields: Sequence[str], fraction: Optional[str], zone: Optional[str]) -> Optional[float]:
    year, month, day, hour, minute, second = map(int, fields)
    parts = (year, month, day, hour, minute, second, 0, 0, -1)
    try:
        whole = calendar.timegm(parts) - _offset(zone) if zone else time.mktime(parts)
    except (ValueError, OverflowError):
        return None
    return whole + float("0." + (fraction or "0"))


def _offset(zone: str) -> int:
    if zone == "Z":
        return 0
    return int(zone[0] + "1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
