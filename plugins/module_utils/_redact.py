"""Masks what looks like a credential in text that has to be quoted."""

import re

MASK = "********"
_NAME = r"(?:pass(?:word|wd|phrase)?(?![a-z])|secret|token|authtok|credentials?_|jwt|(?:api|access|private)[_-]?key)"
_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|\S+)"""
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(authorization\W{1,3}(?:(?:bearer|basic|token) +)?|\bbearer +)[^\s'\"]+",
        rf"""({_NAME}[\w-]{{0,40}}["']? *[=:] *){_VALUE}""",
        rf"((?:_key|_pwd|_pw) *= *){_VALUE}",
        rf"(--[\w-]{{0,20}}{_NAME} +){_VALUE}",
        r"(://[^/\s:@]{0,100}:)[^\s/]{1,200}(?=@)",
        r"""((?:\s-u|--user)[ =]*["']?[^\s:]{1,100}:)\S+""",
        rf"(\b(?:mysql|mariadb|sshpass|ipmitool|ldap(?:search|modify|add))\b[^\n]{{0,200}}?\s-[pw] ?){_VALUE}",
        r"(hooks\.slack\.com/services/)\S+",
        r"()\b(?:eyJ[\w-]{8,}\.[\w.-]+|AKIA[A-Z0-9]{16}|gh[pousr]_\w{20,}|glpat-[\w-]{16,}|xox[abp]-[\w-]+)",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----)[\s\S]*",
    )
]


def redact(text: str) -> str:
    for pattern in _SECRETS:
        text = pattern.sub(rf"\g<1>{MASK}", text)
    return text
