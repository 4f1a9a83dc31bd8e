"""The API reference's entries, made from the signatures and docstrings themselves."""

import inspect
import re

from IPython.display import Markdown


def _table(header, rows):
    if not rows:
        return ""
    widths = ["---"] * (len(header) - 1) + ["-" * 8]
    lines = [header, widths, *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def _prose(text):
    """`text`, with each quoted value and each option as code, so that it can be pasted."""
    spans = re.split(r"(`[^`]*`|\{[^}]*\})", text.replace("|", r"\|"))
    marked = []
    for span in spans:
        if span.startswith("{"):
            marked.append(f"`{span}`")
        else:
            marked.append(span if span.startswith("`") else re.sub(r'("[^"]*"|--[\w-]+)', r"`\1`", span))
    return "".join(marked)


def _parameters(function):
    """The names for a call's first line, and a row for each parameter. One with no explanation is an error."""
    meanings = dict(re.findall(r"^ +\**(\w+): .*?,  # (.*)$", inspect.getsource(function), re.MULTILINE))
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


def _command_entry(command, name):
    rows = []
    for argument in command.assemble_argument_collection(parse_docstring=True):
        if argument.show:
            assert argument.parameter.help, f"gan-fraud {name} does not explain {argument.name}"
            default = argument.field_info.default
            shown = "" if default in (None, argument.field_info.empty) else f"`{default}`"
            meaning = " ".join(argument.parameter.help.split())
            rows.append([" ".join(f"`{spelling}`" for spelling in argument.names), shown, _prose(meaning)])
    summary = inspect.getdoc(command.default_command).partition("Args:")[0]
    return "\n\n".join([f"## gan-fraud {name}", _prose(summary), _table(["option", "default", "meaning"], rows)])


def document_commands(app, names):
    """An entry for each of these commands."""
    return Markdown("\n\n".join(_command_entry(app[name], name) for name in names.split()))
