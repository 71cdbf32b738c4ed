"""The command, its figures, and what can be imported with NumPy alone."""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from coursework.hw4_logistic import fit_kernel_logistic, fit_logistic, kernel_matrix
from coursework.hw4_logistic.__main__ import main
from coursework.hw4_logistic.points import sample_classes, stack_classes


@pytest.fixture
def figures():
    pytest.importorskip("matplotlib")
    from coursework.hw4_logistic import figures

    return figures


@pytest.fixture
def run(figures, table_reader, tmp_path, capsys):
    def run(*arguments):
        main([*map(str, arguments), "--out", str(tmp_path / "out")])
        return capsys.readouterr().out

    return run


def printed_rows(output):
    return [[float(v) for v in row.split(",")] for row in re.findall(r" \[(.*?)\]", output)]


def save(folder, *classes):
    paths = [folder / f"class{label}.txt" for label in (0, 1)]
    for path, points in zip(paths, classes):
        np.savetxt(path, points)
    return paths


def test_the_course_files_give_the_known_answers(run, course_files):
    theta, K_47, *_, alpha = printed_rows(run(*course_files))
    np.testing.assert_allclose(theta, [2.37857427, 1.49754409, -10.43645174], rtol=0, atol=2e-8)
    np.testing.assert_allclose(alpha, [-0.95245096, -1.21046713], rtol=0, atol=2e-8)
    assert K_47 == [1, 5.05310080e-25, 6.06536602e-20, 4.65474122e-29, 4.06890793e-17]


@pytest.mark.parametrize("solver", ["newton", "cvxpy"])
def test_seeded_points_follow_the_options_and_give_four_figures(run, tmp_path, solver):
    if solver == "cvxpy":
        pytest.importorskip("cvxpy")
    theta, *block, alpha = printed_rows(
        run("--seed", 5, "--lam", 0.01, "--h", 3, "--solver", solver)
    )
    X, y = stack_classes(*sample_classes(seed=5))
    K = kernel_matrix(X, X, 3)
    np.testing.assert_allclose(theta, fit_logistic(X, y, 0.01), atol=1e-4)
    np.testing.assert_allclose(block, K[47:52, 47:52])
    np.testing.assert_allclose(alpha, fit_kernel_logistic(K, y, 0.01)[:2], atol=1e-4)
    saved = {path.name: path.read_bytes()[1:4] for path in (tmp_path / "out").iterdir()}
    names = ["bayes.png", "kernel.png", "logistic.png", "separability.png"]
    assert saved == dict.fromkeys(names, b"PNG")


def test_one_long_solve_shows_progress(figures, table_reader, tmp_path, monkeypatch, capsys):
    def slow_fit(*arguments):
        time.sleep(0.3)
        return fit_kernel_logistic(*arguments)

    monkeypatch.setattr("coursework._cli.PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr("coursework.hw4_logistic.__main__.fit_kernel_logistic", slow_fit)
    main(["--out", str(tmp_path)])
    assert capsys.readouterr().err.count("s] fitting the kernel model to 100 points") > 1


def test_a_few_points_far_from_the_grid(run, tmp_path):
    output = run(*save(tmp_path, *(1e4 * c + 1e7 for c in sample_classes(6))))
    assert "K[1:6, 1:6]" in output
    assert printed_rows(output)[1:6] == np.eye(5).tolist()


@pytest.mark.parametrize(
    ("n", "arguments", "message"),
    [
        (0, ["one.txt"], "give two files"),
        (0, ["absent0.txt", "absent1.txt"], "absent0.txt"),
        (0, ["--lam", 0], "--lam must be"),
        (0, ["--h", "nan"], "--h must be"),
        (0, ["--seed", -1], "--seed must be"),
        (4, [], "at least 3 points in class 0"),
        (5002, [], "5,002 points; the limit is 5,000"),
        (1002, ["--solver", "cvxpy"], "the limit is 1,000 with the cvxpy solver"),
    ],
)
def test_a_bad_call_names_its_cause_and_writes_nothing(
    run, tmp_path, capsys, n, arguments, message
):
    files = save(tmp_path, *sample_classes(n)) if n else []
    with pytest.raises(SystemExit, match="2"):
        run(*files, *arguments)
    captured = capsys.readouterr()
    assert message in captured.err
    assert not captured.out
    assert not (tmp_path / "out").exists()


def test_the_grid_is_the_assigned_one_unless_it_would_hide_the_points(figures):
    X, _ = stack_classes(*sample_classes())
    ticks = np.linspace(-5, 10, 100)
    np.testing.assert_allclose(figures.grid_sites(X), [(a, b) for b in ticks for a in ticks])
    for moved in (X + 20, X / 100):
        sites = figures.grid_sites(moved)
        assert (sites.min(axis=0) < moved.min(axis=0)).all()
        assert (sites.max(axis=0) > moved.max(axis=0)).all()
        assert (np.ptp(sites, axis=0) < 2 * np.ptp(moved, axis=0)).all()


def test_the_boundary_is_drawn_where_the_score_is_zero(figures):
    X, y = stack_classes(*sample_classes())
    scores = {"line": figures.grid_sites(X) @ [2, 1] - 7}
    line = figures.boundary_figure(X, y, "", scores).axes[0].collections[-1].get_paths()[0]
    assert len(line) > 100
    np.testing.assert_allclose(line.vertices @ [2, 1], 7)


def test_numpy_alone_fits_and_the_rest_says_what_to_install(tmp_path):
    script = """
import runpy, sys
sys.modules.update(dict.fromkeys(["cvxpy", "matplotlib", "pandas", "scipy", "sklearn"]))
from coursework.hw4_logistic import *
print(len(fit_logistic([[0], [1]], [0, 1], 1)), len(fit_kernel_logistic([[1]], [1], 1)))
try:
    fit_logistic([[0], [1]], [0, 1], 1, "cvxpy")
except ValueError as error:
    print(error)
runpy.run_module("coursework.hw4_logistic", run_name="__main__")
"""
    result = subprocess.run(
        [sys.executable, "-c", script, "--out", tmp_path],
        cwd=Path(__file__).resolve().parents[2],
        capture_output=True,
        text=True,
    )
    assert re.match(r"2 1\ncannot import cvxpy.*pip install", result.stdout)
    assert re.fullmatch(r"error: .*matplotlib.*pip install.*\n", result.stderr)
    assert result.returncode == 2
