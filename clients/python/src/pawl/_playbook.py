"""A playbook, and how it becomes a system message."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# re has no Unicode categories, so _is_name finishes the match.
_BRACED = re.compile(r"\{\{[ \t]*([^{} \t]+)[ \t]*\}\}")


class MissingVariablesError(ValueError):
    """The instructions have variables with neither a value nor a default."""

    def __init__(self, names: list[str]) -> None:
        super().__init__("the playbook needs a value for " + ", ".join(names))
        self.names = names


@dataclass(frozen=True)
class Playbook:
    """What an environment serves. A fallback has no version."""

    name: str
    version: int | None
    content: Mapping[str, Any]
    """All that Pawl serves: instructions, temperature, tools, bound and so on."""

    def render(self, values: Mapping[str, str] | None = None) -> str:
        """Return the system message: the instructions with their variables filled in, then the context files."""
        known = {**self.content.get("vars", {}), **(values or {})}
        instructions = self.content["instructions"]
        names = dict.fromkeys(filter(_is_name, _BRACED.findall(instructions)))
        if missing := [name for name in names if name not in known]:
            raise MissingVariablesError(missing)
        filled = _BRACED.sub(lambda found: str(known[found[1]]) if found[1] in names else found[0], instructions)
        return with_context(filled, self.content)


def with_context(instructions: str, content: Mapping[str, Any]) -> str:
    given = [text for text in content.get("bound", []) if not text["on_demand"]]
    return "\n\n".join([instructions, *(f"# {text['name']}\n\n{text.get('body', '')}" for text in given)])


def _is_name(text: str) -> bool:
    first, *rest = ("L" if char == "_" else unicodedata.category(char) for char in text)
    return first[0] == "L" and all(kind[0] in "LM" or kind == "Nd" for kind in rest)
