"""No modules import each other in a circle, even inside a function or only for types."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(path, modules):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                yield submodule if submodule in modules else source


def graph_of(package):
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / package).rglob("*.py")
    }
    return {name: set(imports(path, modules)) for name, path in modules.items()}


def in_order(graph):
    return list(graphlib.TopologicalSorter(graph).static_order())  # or raise CycleError


@pytest.mark.parametrize(
    ("package", "inner", "outer"),
    [("coursework", "_checks", "hw4_logistic.kernel"), ("hwgrader", "runner.records", "scoring")],
)
def test_the_modules_can_be_put_in_order(package, inner, outer):
    order = in_order(graph_of(package))
    assert order.index(f"{package}.{inner}") < order.index(f"{package}.{outer}")


def test_so_can_the_graders_folders():
    graph = {}
    for name, imported in graph_of("hwgrader").items():
        own = (module.split(".") for module in imported if module.startswith("hwgrader."))
        for folder in name.split(".")[1:2]:
            graph.setdefault(folder, set()).update({parts[1] for parts in own} - {folder})
    order = in_order(graph)
    flow = ["sandbox", "runner", "diagnosis", "scoring", "grader", "classroom"]
    assert sorted(flow, key=order.index) == flow
