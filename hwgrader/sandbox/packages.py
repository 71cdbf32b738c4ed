"""Find the packages that students may use, and all that those depend on."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence

from hwgrader.errors import GraderFault


def locate(packages: Sequence[str]) -> dict[str, str]:
    """Map NumPy, `packages` and their dependencies, by import name, to their folder or file."""
    wanted = {"numpy", *(name.partition(".")[0] for name in packages)}
    found = {}
    for name in sorted(wanted if len(wanted) == 1 else _with_dependencies(wanted)):
        spec = importlib.util.find_spec(name) if name.isidentifier() else None
        if spec is None and name in wanted:
            raise GraderFault(
                f"the assignment allows {name}, but {sys.executable} cannot import it: install it,"
                " and name it as an import statement does (sklearn, not scikit-learn)"
            )
        if spec and (spec.submodule_search_locations or spec.has_location):
            found[name] = os.path.abspath(
                next(iter(spec.submodule_search_locations or [spec.origin or ""]))
            )
    return found


def _with_dependencies(modules: set[str]) -> set[str]:
    """Add what the modules' distributions require. What they merely could use is left out."""
    from importlib import metadata  # slow to import, and most assignments allow no package

    from packaging.requirements import Requirement  # pytest brings it

    def provides(distribution: metadata.Distribution) -> set[str]:
        # Distribution.files would take seconds, making a path object of every line.
        listing = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
        tops = {line.partition(",")[0].partition("/")[0] for line in listing.splitlines()}
        code = {top for top in tops if top.isidentifier() or top.endswith((".py", ".so", ".pyd"))}
        names = {top.partition(".")[0] for top in code} or {distribution.metadata["Name"]}
        return names - {"__pycache__", "test", "tests"}

    pending = [found for found in metadata.distributions() if provides(found) & modules]
    modules, seen = set(modules), set()
    while pending:
        distribution = pending.pop()
        modules |= provides(distribution)
        for needed in map(Requirement, distribution.requires or ()):
            applies = not needed.marker or needed.marker.evaluate({"extra": ""})
            if applies and needed.name not in seen:
                seen.add(needed.name)
                pending += metadata.distributions(name=needed.name)
    return modules
