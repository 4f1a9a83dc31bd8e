"""The API reference's entries, made from the signatures and docstrings themselves."""

import inspect
import re

from fastcore.docments import docments
from IPython.display import Markdown


def _table(header, rows):
    if not rows:
        return ""
    widths = ["---"] * (len(header) - 1) + ["-" * 8]
    lines = [header, widths, *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def _prose(text):
    """`text`, with each quoted value as code, so that its quotes stay straight."""
    spans = re.split(r"(`[^`]*`|\{[^}]*\})", text.replace("|", r"\|"))
    marked = []
    for span in spans:
        if span.startswith("{"):
            marked.append(f"`{span}`")
        else:
            marked.append(span if span.startswith("`") else re.sub(r'("[^"]*")', r"`\1`", span))
    return "".join(marked)


def _parameters(function):
    """The names for a call's first line, and a row for each parameter. One with no explanation is an error."""
    meanings = docments(function)
    shown = []
    rows = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            continue
        assert meanings.get(name), f"{function.__qualname__} does not explain {name}"
        spelled = f"**{name}" if parameter.kind == parameter.VAR_KEYWORD else name
        default = "" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
        rows.append([f"`{spelled}`", default, _prose(meanings[name])])
        shown.append("..." if parameter.kind == parameter.KEYWORD_ONLY else spelled)
    return ", ".join(dict.fromkeys(shown)), rows


def _entry(thing, title):
    summary, _, attributes = inspect.getdoc(thing).partition("Attributes:")
    pairs = re.findall(r"^ {4}([\w, ]+): (.*(?:\n {8}.*)*)", attributes, re.MULTILINE)
    attribute_rows = [[f"`{name}`", _prose(" ".join(meaning.split()))] for name, meaning in pairs]
    parts = [f"### {title}", _prose(summary)]
    if callable(thing):
        call, rows = _parameters(thing.__init__ if inspect.isclass(thing) else inspect.unwrap(thing))
        parts.insert(1, f"`{title.rpartition('.')[2]}({call})`")
        parts.append(_table(["parameter", "default", "meaning"], rows))
    parts.append(_table(["after fitting", "holds"], attribute_rows))
    return "\n\n".join(filter(None, parts))


def document(*things):
    """An entry for each function or class."""
    return Markdown("\n\n".join(_entry(thing, thing.__name__) for thing in things))


def document_members(owner, names):
    """An entry for each of these methods and properties of the class `owner`."""
    return Markdown("\n\n".join(_entry(getattr(owner, name), f"{owner.__name__}.{name}") for name in names.split()))
