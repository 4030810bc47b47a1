"""Gives the reference the docstrings that only the built package has.

Those are the fields of `Fit`, and the methods that are bound in C++.
"""

import inspect
from collections.abc import Iterator
from typing import Any

import griffe


def classes(module: griffe.Module) -> Iterator[griffe.Class]:
    for member in module.members.values():
        if member.is_alias:
            continue
        if isinstance(member, griffe.Module):
            yield from classes(member)
        elif isinstance(member, griffe.Class):
            yield member


class CompiledMembers(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for found in classes(pkg):
            if found.name.startswith("_") or found.parent.name in ("_core", "_cpu"):
                continue
            built = griffe.dynamic_import(found.path)
            for name, value in inspect.getmembers_static(built):
                if isinstance(value, property) and name not in found.all_members:
                    found.set_member(name, griffe.Attribute(name))
                member = found.all_members.get(name)
                compiled = isinstance(value, property) or inspect.ismethoddescriptor(value)
                text = inspect.getdoc(value) if compiled and name[0] != "_" else None
                if member and text and not member.docstring:
                    member.docstring = griffe.Docstring(text)
