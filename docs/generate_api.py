"""Generate docs/api.md from the docstrings of the public names.

python docs/generate_api.py
"""

import inspect
import re
from collections import Counter
from pathlib import Path

import collodrift

API_PATH = Path(__file__).with_name("api.md")
MIN_SHARING_FUNCTIONS = 3
INTRODUCTION = """# API reference

This page is generated from the docstrings. [Commands and Python](python.md) has examples, and the parameters that many
functions take are described once, under [Shared parameters](#shared-parameters)."""


def iter_public_objects():
    """Yield the qualified name of each public function and class, and of each class's documented members."""
    for package in (collodrift, collodrift.lf):
        for name in sorted(package.__all__, key=str.lower):
            value = getattr(package, name)
            if callable(value):
                yield f"{package.__name__}.{name}", value
            if inspect.isclass(value) and not issubclass(value, Exception):
                for member_name, member in vars(value).items():
                    if inspect.isfunction(member) and member.__doc__ and not member_name.startswith("_"):
                        yield f"{name}.{member_name}", member


def parse_docstring(value):
    """Return the opening text of a numpydoc docstring, and the (name, description) items of each section."""
    text, *parts = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "")
    sections = {
        title: [(name, " ".join(lines.split())) for name, lines in re.findall(r"(?m)^(\S.*)((?:\n+ +.*)*)", body)]
        for title, body in zip(parts[::2], parts[1::2], strict=True)
    }
    return text.strip(), sections


def format_item(name, description):
    return f"- `{name}`: {description}" if description else f"- `{name}`"


def format_signature(name, function, shared_names):
    parameters = inspect.signature(function).parameters.values()
    parts = [
        str(parameter.replace(annotation=parameter.empty))
        for parameter in parameters
        if parameter.name != "self"
        and not (parameter.name in shared_names and parameter.kind is parameter.KEYWORD_ONLY)
    ]
    return f"`{name.rpartition('.')[2]}({', '.join(parts + ['…'] * bool(shared_names))})`"


def generate_page():
    docstrings = {name: (value, *parse_docstring(value)) for name, value in iter_public_objects()}
    usage_counts = Counter(item for _, _, sections in docstrings.values() for item in sections.get("Parameters", []))
    variants = Counter(name for (name, _), count in usage_counts.items() if count >= MIN_SHARING_FUNCTIONS)
    shared_items = {
        item for item, count in usage_counts.items() if count >= MIN_SHARING_FUNCTIONS and variants[item[0]] == 1
    }
    blocks = [INTRODUCTION]
    for name, (value, text, sections) in docstrings.items():
        shared_names = [item[0] for item in sections.get("Parameters", []) if item in shared_items]
        blocks.append(f"{'##' if name.startswith('collodrift') else '###'} {name}")
        if not inspect.isclass(value):
            blocks.append(format_signature(name, value, shared_names))
        blocks.append(text)
        for title, items in sections.items():
            if lines := [format_item(*item) for item in items if item not in shared_items]:
                blocks.append(f"**{title}**\n\n" + "\n".join(lines))
        if shared_names:
            blocks.append("Shared parameters: " + ", ".join(f"`{shared_name}`" for shared_name in shared_names) + ".")
    blocks += ["## Shared parameters", "\n".join(format_item(*item) for item in sorted(shared_items))]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    API_PATH.write_text(generate_page(), encoding="utf-8")
