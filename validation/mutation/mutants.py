"""Every mutant of a file, by mutmut's operators.

mutmut's own runner leaves out decorated functions and all code outside functions, which here
hold most of a curve's constants. So we walk the tree ourselves.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import libcst as cst
import libcst.matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

# Annotations, the aliases that they use, and the wording of messages.
_TYPE_NAME = m.Name(m.MatchRegex(r"([A-Z][a-z]+)+|__all__"))
_ALIAS = m.Assign([m.AssignTarget(_TYPE_NAME)])
_PROSE = m.SimpleString(m.MatchIfTrue(lambda text: " " in text))


@dataclass(frozen=True)
class Mutant:
    """`path` with the characters of `span` replaced by `new`."""

    path: str
    line: int
    operator: str
    span: tuple[int, int]
    old: str
    new: str
    statement: range  # its lines

    def source(self, original: str) -> str:
        return original[: self.span[0]] + self.new + original[self.span[1] :]

    def __str__(self) -> str:
        return " ".join(f"{self.path}:{self.line}: {self.old}  ->  {self.new}".split())


class _Finder(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, path: str, text: str, module: cst.Module) -> None:
        self.path, self.text, self.module = path, text, module
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.statement = range(0)
        self.found: list[Mutant] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        if m.matches(node, m.Annotation() | _ALIAS | _PROSE):
            return False
        place = self.get_metadata(PositionProvider, node)
        first, last = place.start, place.end
        if isinstance(node, cst.BaseSmallStatement):
            self.statement = range(first.line, last.line + 1)
        lines = self.statement if first.line in self.statement else range(first.line, last.line + 1)
        start, end = (self.line_starts[end.line - 1] + end.column for end in (first, last))
        for kind, name, operator in mutation_operators:
            for changed in operator(node) if isinstance(node, kind) else ():
                old, new = self.text[start:end], self.module.code_for_node(changed)
                self.found.append(
                    Mutant(self.path, first.line, name, (start, end), old, new, lines)
                )
        return True


def mutants_of(root: Path, path: str) -> list[Mutant]:
    text = (root / path).read_text(encoding="utf-8")
    wrapper = MetadataWrapper(cst.parse_module(text))
    finder = _Finder(path, text, wrapper.module)
    wrapper.visit(finder)
    return finder.found
