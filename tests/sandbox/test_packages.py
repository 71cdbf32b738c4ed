"""Allowed packages work, free of charge. Nothing else can be imported."""

from pathlib import Path

import pytest

from hwgrader.errors import GraderFault
from hwgrader.sandbox.client import Sandbox


def test_nothing_else_can_be_imported(box):
    box.run(f"import sys; sys.path.append({str(Path(pytest.__file__).parents[1])!r})")
    for name in ("pytest", "scipy", "hwgrader", "hw2_linear_regression", "not_installed"):
        assert box.run(f"import {name}") == f"ModuleNotFoundError: No module named '{name}'"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Three packages, as pip leaves them, and a solution among them."""
    files = {
        "allowed/__init__.py": "from importlib import metadata; V = metadata.version('an-allowed')",
        "allowed/heavy.py": "BALLAST = bytearray(80 * 2**20)",
        "allowed/plots.py": "import optional",
        "allowed/_lazy.py": "from needed import VALUE",
        "needed.py": "VALUE = 7",
        "optional.py": "",
        "solution.py": "",
    }
    requires = "Requires-Dist: Needed>=1\nRequires-Dist: optional; extra == 'plots'\n"
    for name, file in (("an_allowed", "allowed/__init__"), ("needed",) * 2, ("optional",) * 2):
        about = f"Name: {name}\nVersion: 1.5\n"
        if name == "an_allowed":
            about += requires
        files[f"{name}-1.5.dist-info/METADATA"] = about
        files[f"{name}-1.5.dist-info/RECORD"] = f"{file}.py,,\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_a_package_brings_what_it_requires_and_no_more(either_start, make_box, installed):
    box = make_box(["allowed"], memory_mb=40)
    code = "import allowed.heavy, allowed._lazy; result = allowed.V, allowed._lazy.VALUE"
    assert box.run(code) == "('1.5', 7)"
    for name in ("optional", "solution"):
        assert box.run(f"import {name}").startswith("ModuleNotFoundError")
        assert "may not read" in box.run(f"open({str(installed / f'{name}.py')!r})")


def test_a_missing_or_broken_package_is_the_graders_fault(make_box, installed):
    with pytest.raises(GraderFault, match=r"allows scikit-learn, .* \(sklearn"):
        Sandbox(["scikit-learn"])
    (installed / "allowed/__init__.py").write_text("raise RuntimeError('built for another CPU')")
    with pytest.raises(GraderFault, match="built for another CPU"):
        make_box(["allowed"])


X = "import numpy as np; X = np.array([[0.0], [1], [2], [10], [11], [12]]); y = [0, 0, 0, 1, 1, 1]"
USES = {
    "scipy": [
        "import scipy; assert scipy.special.expit(0) == 0.5 == scipy.stats.norm.cdf(0)",
        "assert abs(scipy.optimize.minimize(lambda w: (w[0] - 3) ** 2, [0]).x[0] - 3) < 1e-4",
        "A = 2 * np.eye(300); assert np.allclose(scipy.linalg.inv(A), A / 4)",
        "from scipy.spatial.distance import cdist; assert cdist(X, X)[0, 5] == 12",
        "from scipy.sparse.linalg import cg; assert np.allclose(cg(A, A[0])[0], A[0] / 2)",
        "assert np.isclose(scipy.integrate.quad(np.sin, 0, np.pi)[0], 2)",
        "assert scipy.stats.qmc.Sobol(2, scramble=False).random(2)[1, 0] == 0.5",
    ],
    "pandas": [
        "import pandas as pd; pd.DataFrame({'x': X[:, 0], 'y': y, 'z': 'a'}).to_csv('t.csv')",
        "table = pd.read_csv('t.csv'); assert list(table.groupby('y').x.mean()) == [1, 11]",
        "assert 'mean' in str(table.describe()) and len(table.query('x > 5')) == 3",
        "assert pd.Timestamp('Jan 2 2020', tz='UTC').tz_convert('Asia/Tokyo').hour == 9",
    ],
    "sklearn": [
        "from sklearn.linear_model import LogisticRegression as Model",
        "assert list(Model().fit(X, y).predict(X)) == y",
        "from sklearn.cluster import KMeans; assert KMeans(2).fit(X).inertia_ == 4",
        "from sklearn.neighbors import KNeighborsClassifier as K",
        "assert list(K(1).fit(X, y).predict(X + 1)) == y",
        "from sklearn.model_selection import cross_val_score",
        "assert min(cross_val_score(Model(), X, y, cv=3, n_jobs=-1)) == 1",
        "from sklearn.ensemble import RandomForestClassifier as F; F(5, n_jobs=2).fit(X, y)",
        "from sklearn.datasets import load_iris; assert load_iris().data.shape == (150, 4)",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("package", USES)
def test_the_usual_packages_work_within_small_limits(package, either_start, make_box):
    pytest.importorskip(package)
    box = make_box([package], memory_mb=100)
    uses = [X, *USES[package]]
    assert {code: got for code in uses if (got := box.run(code, 0.4)) != "None"} == {}
    for name in ("pytest", "matplotlib", "sklearn" if package == "pandas" else "pandas"):
        assert box.run(f"import {name}").startswith("ModuleNotFoundError")
