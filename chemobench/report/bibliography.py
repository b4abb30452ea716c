"""The entries of conf/references.bib, which has one field a line."""

import re
from collections.abc import Iterable
from functools import cache

from chemobench.sweep.folders import CONF


@cache
def entries() -> dict[str, str]:
    text = (CONF / "references.bib").read_text(encoding="utf-8")
    return {match[1]: match[0] for match in re.finditer(r"^@\w+\{(.+),\n(?s:.*?)^\}", text, re.MULTILINE)}


def known(keys: Iterable[str]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if key in entries()]


def bibtex(keys: Iterable[str]) -> str:
    return "".join(f"{entries()[key]}\n\n" for key in known(keys))


def _fields(key: str) -> dict[str, str]:
    found = re.findall(r"^ +(\w+) = \{(.*)\},?$", entries()[key], re.MULTILINE)
    return {name: re.sub(r"[{}\\]", "", value).replace("--", "–") for name, value in found}


def citation(key: str) -> str:
    """As in "Nadeau and Bengio, 2003"."""
    fields = _fields(key)
    surnames = [author.split(",")[0] for author in fields["author"].split(" and ")]
    many = len(surnames) > 2 or "others" in surnames
    return f"{surnames[0] + ' et al.' if many else ' and '.join(surnames)}, {fields['year']}"


def reference(key: str) -> str:
    fields = _fields(key)
    authors = fields["author"].replace(" and others", " et al.").replace(" and ", "; ")
    source = " ".join(fields[name] for name in ("journal", "booktitle", "volume") if name in fields)
    place = ", ".join(filter(None, [source, fields.get("pages"), fields.get("publisher")]))
    return f"{authors} ({fields['year']}). {fields['title'].removesuffix('.')}. {place}.".replace("?.", "?")
