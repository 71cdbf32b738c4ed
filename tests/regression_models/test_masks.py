"""No numeric function of the companion assignments reads what lies under a mask."""

import numpy as np
import pytest

from coursework import hw4_logistic as hw4
from coursework import regression_models as models
from coursework.hw4_logistic import points, separability

X, Y, THETA = [[0, 1], [1, 0], [2, 2], [3, 1], [1, 4], [5, 3]], [0, 1] * 3, [0.1, 0.2, 0.3]
DATA, KERNEL = {"X": X, "y": Y}, {"X_new": X, "X": X, "alpha": Y}
CALLS = [
    (models.least_squares, DATA),
    (models.linear_gd, DATA | {"lr": 0.01}),
    (models.logistic_gd, DATA | {"num_epochs": 3}),
    (models.predict, {"X": X, "theta": THETA}),
    (models.predict_proba, {"X": X, "theta": THETA}),
    (models.mean_squared_error, DATA | {"theta": THETA}),
    (models.cross_entropy, DATA | {"theta": THETA}),
    (lambda **given: models.check_gradient(models.cross_entropy, **given), DATA | {"theta": THETA}),
    (hw4.fit_logistic, DATA | {"lam": 1}),
    (hw4.linear_scores, {"X_new": X, "theta": THETA}),
    (hw4.predict_proba, {"X_new": X, "theta": THETA}),
    (hw4.bayes_scores, DATA | {"X_new": X}),
    (hw4.kernel_matrix, {"X": X, "Z": X, "h": 1}),
    (hw4.fit_kernel_logistic, {"K": np.eye(6), "y": Y, "lam": 1}),
    (hw4.kernel_scores, KERNEL),
    (hw4.predict_kernel_proba, KERNEL),
    (points.stack_classes, {"class0": X, "class1": X}),
    (separability.mirrored_classes, {"centre": [1, 2]}),
    (lambda **given: separability.descent_path(epochs=[1], **given), DATA),
]


@pytest.mark.parametrize(("function", "arguments"), CALLS)
def test_a_masked_value_is_refused_by_name(function, arguments):
    function(**{name: np.ma.array(value) for name, value in arguments.items()})  # none is masked
    for name, value in arguments.items():
        masked = np.ma.masked_equal(value, np.max(value))
        for spelling in [masked, list(masked)] if masked.ndim else [masked]:
            with pytest.raises(ValueError, match=f"^{name} has masked values"):
                function(**arguments | {name: spelling})
