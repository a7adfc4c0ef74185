"""What a template's shell text does to the variables that srun obeys. The text is never run."""

import re
from typing import Dict, Iterator, List, Optional, Tuple

VARIABLES = ("SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV")
Settings = Dict[str, str]  # for a variable: unset, all or restricted

_TOKEN = re.compile(r"""(?:\\.|"(?:[^"\\]|\\.)*"|'[^']*'|\$\{[^}]*\}|[^\s;&|()])+|&&|\|\||[;&|()]""")
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*\\?["']?([A-Za-z_]\w*)""")
_OPENERS = {"if", "case", "for", "while", "until", "{", "("}
_CLOSERS = {"fi", "esac", "done", "}", ")"}
_HOME = re.compile(r"""^[^#\n]*?(?:(?<![\w$-])HOME=|\$\{HOME:?=)""", re.MULTILINE)
_PROFILE = re.compile(r"""^[^#\n]*?(?:\bsource|(?<!\S)\.)\s+["']?/etc/(?:profile|bashrc)""", re.MULTILINE)


def settings_of(script: str) -> Settings:
    """Return what is sure to hold at the script's end. A block that has closed may not have run, and is forgotten."""
    blocks: List[Tuple[str, Settings]] = [("", {})]
    for words, is_certain in _commands(script):
        _follow_blocks(words, blocks)
        if is_certain:
            blocks[-1][1].update(_effect(words))
    return blocks[-1][1]


def setting_for(value: str) -> str:
    return "all" if re.match(r"""["']?all(?:["',]|$)""", value, re.IGNORECASE) else "restricted"


def step_environment(*in_order: Settings) -> Optional[str]:
    """Return `kept` or `restricted` if these settings decide what srun passes on, or None if sbatch does."""
    final = {name: value for settings in in_order for name, value in settings.items()}
    decisive = final.get("SRUN_EXPORT_ENV", "unset")
    decisive = final.get("SLURM_EXPORT_ENV", "") if decisive == "unset" else decisive
    return {"unset": "kept", "all": "kept", "restricted": "restricted"}.get(decisive)


def sets_home(script: str) -> bool:
    return bool(_HOME.search(script))


def loads_profile(script: str) -> bool:
    return bool(_PROFILE.search(script))


def _commands(script: str) -> Iterator[Tuple[List[str], bool]]:
    """Yield each command's words, and whether it runs in this shell whatever the one before it did."""
    terminators: List[str] = []
    for line in script.replace("\\\n", " ").split("\n"):
        if terminators and line.strip() == terminators[-1]:
            terminators.pop()
            yield [">>"], True
            continue
        tokens = _TOKEN.findall(line)
        tokens = tokens[: next((index for index, token in enumerate(tokens) if token[0] == "#"), len(tokens))]
        yield from _split(tokens)
        heredoc = _HEREDOC.search(" ".join(tokens))
        if heredoc:
            terminators.append(heredoc[1])
            yield ["<<"], True


def _split(tokens: List[str]) -> Iterator[Tuple[List[str], bool]]:
    words: List[str] = []
    before = ";"
    for token in [*tokens, ";"]:
        if token in (";", "&", "|", "&&", "||", "(", ")"):
            yield words, before not in ("&&", "||", "|") and token not in ("&", "|")
            yield [token], False
            words, before = [], token
        else:
            words.append(token)


def _follow_blocks(words: List[str], blocks: List[Tuple[str, Settings]]) -> None:
    """Take the keywords off the front of `words`, and open or close their blocks."""
    if words[:1] == ["function"]:
        del words[:2]
    while words and words[0] in {*_OPENERS, *_CLOSERS, "then", "do", "else", "elif", "<<", ">>"}:
        word = words.pop(0)
        kinds = [kind for kind, _settings in blocks]
        if word in _OPENERS or word == "<<":
            blocks.append((word, dict(blocks[-1][1])))
        elif word == ">>" and "<<" in kinds:
            del blocks[len(kinds) - 1 - kinds[::-1].index("<<") :]
        elif len(blocks) > 1 and (word in ("else", "elif") or (word, kinds[-1]) == (")", "case")):
            blocks[-1] = (kinds[-1], dict(blocks[-2][1]))
        elif len(blocks) > 1 and word in _CLOSERS:
            blocks.pop()


def _effect(words: List[str]) -> Settings:
    if words[:2] == ["export", "-n"] or (words[:1] == ["unset"] and "-f" not in words):
        return {name: "unset" for name in VARIABLES if name in [word.strip("\"'") for word in words]}
    is_exported = words[:1] == ["export"] or words[:2] in (["declare", "-x"], ["typeset", "-x"])
    if not is_exported and not all("=" in word for word in words):
        return {}
    # sbatch has exported the first already, so a bare assignment is enough for it.
    names = VARIABLES if is_exported else VARIABLES[:1]
    assignments = (word.partition("=") for word in words)
    return {name: setting_for(value) for name, equals, value in assignments if equals and name in names}
