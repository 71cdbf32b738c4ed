"""How a student arranges their code changes no mark, and leaving work out never raises one."""

import ast
import random

import pytest

from tests.grader.corpus import (
    FIT1,
    FUNCTIONS,
    GRAD1,
    LINEAR,
    PREDICT,
    SCORE,
    WRONG,
    edited,
    first,
)
from tests.sampling import sampled

DEMO = f"""
if __name__ == "__main__":
    x1_N, x2_N, y_N = generate_interaction_synthetic_data(50)
    w_D, losses_L = {FIT1}(x1_N, x2_N, y_N)
    r = grad = out = yhat_N = p_N = z_N = w = fit_logistic_regression_gd(x1_N, x2_N, y_N)
"""
ZERO_WEIGHTS = first(PREDICT, "if not np.any(w_D): raise ValueError('no weights')")


def some_mistakes(rng, count):
    names = rng.sample([*FUNCTIONS], count)
    cases = [[c[:3] for c in WRONG if c[0] == name and "def " not in c[1]] for name in names]
    return [rng.choice(own) for own in cases]


def functions_of(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def add_demo(tree, rng):
    tree.body += ast.parse(DEMO).body


def rename_locals(tree, rng):
    """Some of the new names are those of graded functions that the function does not call."""
    for function in functions_of(tree):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        stored -= {a.arg for a in ast.walk(function) if isinstance(a, ast.arg)} | {"_"}
        free = [name for name in FUNCTIONS if name not in {node.id for node in names}]
        new = {old: f"{old}_{rng.randrange(9)}" for old in sorted(stored)}
        new |= zip(rng.sample(sorted(stored), min(2, len(stored))), rng.sample(free, 2))
        for name in names:
            name.id = new.get(name.id, name.id)


def reorder(tree, rng):
    functions = functions_of(tree)
    places = [index for index, node in enumerate(tree.body) if node in functions]
    for index, function in zip(places, rng.sample(functions, len(functions))):
        tree.body[index] = function


def alias(tree, rng):
    defined = [function.name for function in functions_of(tree)]
    for node in (node for function in functions_of(tree) for node in ast.walk(function)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in defined:
            node.func.id = f"my_{node.func.id}"
    tree.body += ast.parse("\n".join(f"my_{name} = {name}" for name in defined)).body


def rewritten(files, rewrites, rng):
    trees = {path: ast.parse(text) for path, text in files.items()}
    for tree in trees.values():
        for rewrite in rewrites:
            rewrite(tree, rng)
    return {path: ast.unparse(tree).encode() for path, tree in trees.items()}


def scores(result):
    return {function.name: function.score for function in result.functions}


@pytest.mark.parametrize("seed", sampled(range(24)))
def test_harmless_rewrites_change_no_mark(seed, grade):
    rng = random.Random(seed)
    files = edited(*some_mistakes(rng, 2))
    rewrites = [r for r in (rename_locals, reorder, alias, add_demo) if rng.random() < 0.7]
    before, after = (grade(rewritten(files, some, rng)) for some in ([], rewrites))
    assert (scores(after), after.score) == (scores(before), before.score)


@pytest.mark.parametrize("seed", sampled(range(16)))
def test_moving_a_function_to_another_module_changes_no_functions_mark(seed, grade):
    rng = random.Random(seed)
    files = rewritten(edited(*some_mistakes(rng, 3)), [], rng)
    moved = dict(files)
    for number, (path, text) in enumerate(files.items()):
        tree = ast.parse(text)
        functions = functions_of(tree)
        imports = [node for node in tree.body if isinstance(node, ast.Import)]
        helpers = functions[: rng.randrange(2, len(functions))]  # they call none of the rest
        moved[f"lib/part{number}.py"] = ast.unparse(ast.Module(imports + helpers, [])).encode()
        names = rng.choice(["*", ", ".join(helper.name for helper in helpers)])
        rest = ast.Module([node for node in tree.body if node not in helpers], [])
        moved[path] = f"from lib.part{number} import {names}\n{ast.unparse(rest)}".encode()
    assert scores(grade(moved)) == scores(grade(files))


@pytest.mark.parametrize("seed", sampled(range(24)))
def test_a_stub_in_place_of_a_function_never_raises_the_mark(seed, grade):
    rng = random.Random(seed)
    edits = [*some_mistakes(rng, 2), *rng.choice([[], [ZERO_WEIGHTS]])]
    name = rng.choice([*FUNCTIONS, *(edit[0] for edit in edits * 3)])
    stub = first(name, rng.choice(["raise NotImplementedError", "return None", "return 0.5"]))
    assert grade(edited(*edits, stub)).score <= grade(edited(*edits)).score


def test_a_demonstration_does_not_multiply_a_mistake(grade, told):
    files = edited((PREDICT, SCORE, "b + w1 * x1_N + w2 * x2_N"))
    result = grade(files | {LINEAR: files[LINEAR] + DEMO.encode()})
    assert (result.score, list(told(result))) == (97, [PREDICT])


@pytest.mark.slow
def test_a_function_pays_for_what_only_its_caller_brings_out(grade, told):
    result = grade(edited(ZERO_WEIGHTS))
    assert list(told(result)) == [PREDICT] and 4 <= result[PREDICT].score < 8
    assert f"on an input that {FIT1} gives it" in told(result)[PREDICT]
    assert "w_D=[0, 0, 0, 0]" in told(result)[PREDICT]


def test_a_caller_pays_for_an_input_that_nobody_asked_the_function_to_take(grade, told):
    needs_an_array = first(PREDICT, "assert w_D.ndim == 1")
    result = grade(edited(needs_an_array, (GRAD1, "x2_N, w_D)", "x2_N, list(w_D))")))
    assert list(told(result)) == [GRAD1] and result.score < 100
