"""The command from end to end: its files, its report and its refusals."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from coursework._cli import output_folder
from coursework.hw4_logistic import __main__ as hw4_command
from coursework.regression_models import __main__ as command

QUICK = ["--penalty", "none", "--epochs", "20"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("coursework._cli.PROGRESS_SECONDS", 3600)  # however slow the machine
    for module in ("sklearn", "matplotlib", "pandas", "clevercsv", "glum"):
        pytest.importorskip(module, reason="needs the coursework extra")

    def run(*args, out=tmp_path / "out"):
        command.main([*map(str, args), "--out", str(out)])
        return out

    return run


@pytest.fixture
def table(tmp_path):
    """Two features and two classes, whose names mean something to HTML, TeX and terminals."""
    X = np.random.default_rng(0).normal(size=(60, 3))
    rows = (f"{a},{b},{'=2+3' if a + b + c > 0 else '<script>'}\n" for a, b, c in X)
    path = tmp_path / "table.csv"
    path.write_text("$\\frac{$ 勒,<b>\x1b[31m,label\n" + "".join(rows), encoding="utf-8")
    return path


@pytest.mark.slow
def test_the_default_regression_study(run, capsys):
    out = run("regression")
    figures = {"loss_curves", "rates", "rmse_by_strength", "coefficients", "residuals"}
    figures.add("predictions")
    assert {path.stem for path in out.iterdir()} == {"metrics", "report", *figures}
    results, page = (
        json.loads((out / "metrics.json").read_bytes()),
        (out / "report.html").read_bytes(),
    )
    assert results["seed"] == 42
    assert results["versions"]["numpy"] == np.__version__
    assert page.count(b'src="data:image/png') == page.count(b"src=") == len(figures)

    rows = np.genfromtxt(out / "predictions.csv", delimiter=",", names=True)
    errors = (rows[results["selected"]] - rows["actual"])[rows["is_test"] == 1]
    rmse = np.sqrt(np.mean(errors**2))
    assert results["models"][results["selected"]]["test"]["rmse"] == pytest.approx(rmse)
    answer, edge = f"a typical error of {rmse:.4g}", "edge of the grid"
    assert answer in capsys.readouterr().out.splitlines()[0]
    order = [page.index(text.encode()) for text in (answer, edge, "<img", "<table")]
    assert order == sorted(order)


@pytest.mark.slow
def test_classification_keeps_users_text_as_text(run, table, capsys):
    out = run("classification", "--target", "label", table, "--degree", "2", "--penalty", "lasso")
    figures = {"scores_by_c", "confusion_matrix", "roc_curves", "calibration", "decision_regions"}
    assert figures < {path.stem for path in out.glob("*.png")}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script>", "<b>", "\x1b"))
    assert "=" not in (out / "predictions.csv").read_text()
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.slow
def test_the_seed_decides_the_metrics(run, table):
    first, again, other = (
        (
            run("regression", table, "--target", 1, *QUICK, "--seed", seed) / "metrics.json"
        ).read_bytes()
        for seed in (1, 1, 2)
    )
    assert first == again
    assert json.loads(first)["models"] != json.loads(other)["models"]


def test_a_long_run_shows_progress(run, monkeypatch, capsys):
    monkeypatch.setattr("coursework._cli.PROGRESS_SECONDS", 0.01)
    run("regression", *QUICK, "--no-scale")
    assert "s] drawing loss_curves" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["regression", "TABLE"], "needs --target"),
        (["regression", "--target", "y"], "--target needs a TABLE"),
        (["regression", "TABLE", "--target", "cost"], "no column 'cost'"),
        (["regression", "TABLE", "--target", "1", "--positive", "a"], "classification study"),
        (["regression", "absent.csv", "--target", "1"], "absent.csv"),
        (["classification", "TABLE", "--target", "1"], "60 classes"),
        (["regression", "--degree", "0"], "degree must be from 1 to 5"),
        (["regression", "--test-size", "nan"], "test_size must be"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(run, table, capsys, args, message):
    with pytest.raises(SystemExit, match="2"):
        run(*(table if arg == "TABLE" else arg for arg in args))
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(table.parent.iterdir()) == [table]


@pytest.mark.parametrize("route", [".", "new/.."])
def test_the_table_is_never_overwritten(run, table, route):
    table = table.rename(table.with_name("predictions.csv"))
    before = table.read_bytes()
    with pytest.raises(SystemExit, match="2"):
        run("regression", table, "--target", 1, *QUICK, out=table.parent / route)
    assert table.read_bytes() == before


def test_a_failure_leaves_earlier_results_whole(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), output_folder(tmp_path) as scratch:
        (scratch / "a").write_text("new")
        raise OSError("the disk is full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_new_folder_stays_only_with_its_results(tmp_path):
    with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / "a" / "b"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with output_folder(tmp_path / "a" / "b") as scratch:
        (scratch / "c").write_text("new")
    assert sorted(tmp_path.rglob("*")) == [tmp_path / x for x in ("a", "a/b", "a/b/c")]


def test_without_the_extra_the_command_says_how_to_install_it(tmp_path):
    code = "import sys; sys.modules['sklearn'] = None; import runpy; "
    code += "runpy.run_module('coursework.regression_models', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", code, "regression", "--out", tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert 'pip install ".[coursework]"' in done.stderr


@pytest.mark.parametrize("study", [False, True])
def test_both_commands_spell_out_a_letter_that_the_console_lacks(run, tmp_path, monkeypatch, study):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    if study:
        run("regression", *QUICK, out=tmp_path / "勒")
    else:
        hw4_command.main(["--out", str(tmp_path / "勒")])
    assert rb"\u52d2" in console.buffer.getvalue()
