"""Text that has been through a terminal, an editor, a web page or mail."""

import re
import textwrap

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_QUOTING = re.compile(r"\n(?:[ \t]*>)+ ?")
_SPELLINGS = {"\0": "", "\ufeff": "", "\u200b": "", "\xa0": " ", "\u202f": " ", "\r\n": "\n", "\r": "\n"}


def tidy(text: str) -> str:
    """Undo what terminals, editors, web pages and mail do to pasted text. Lines keep their numbers."""
    for found, meant in _SPELLINGS.items():
        text = text.replace(found, meant)
    text = _QUOTING.sub("\n", "\n" + _COLOUR.sub("", text))[1:]
    return textwrap.dedent(text) if text.lstrip("\n").startswith((" ", "\t")) else text
