"""What the handout fixes: file names, signatures, argument checks and who may call whom."""

from __future__ import annotations

from dataclasses import dataclass, field

LINEAR = "hw2_linear_regression.py"
LOGISTIC = "hw2_logistic_regression.py"
FILES = (LINEAR, LOGISTIC)

BAD_N = "n must be at least 1"
BAD_EPOCHS = "num_epochs must be at least 1"
BAD_WEIGHTS = "w_D must have length 4"
UNEQUAL_FEATURES = "x1_N and x2_N must have the same length"
UNEQUAL_DATA = "x1_N, x2_N, and y_N must have the same length"


@dataclass(frozen=True)
class Function:
    """One of the eleven functions that a student writes."""

    name: str
    file: str
    required: tuple[str, ...]
    defaults: dict[str, float] = field(default_factory=dict)
    checks: tuple[str, ...] = ()  # messages of the given argument checks, any on lengths first
    may_call: tuple[str, ...] = ()  # the functions for which it can be lent a stand-in

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*self.required, *self.defaults)


_PREDICT = "predict_interaction_linear_regression"
_PROBA = "predict_proba_logistic_regression"
_DATA = ("x1_N", "x2_N", "y_N")

FUNCTIONS = {
    function.name: function
    for function in [
        Function(
            "generate_interaction_synthetic_data",
            LINEAR,
            ("n",),
            {"noise_std": 0.5, "seed": 42},
            checks=(BAD_N,),
            may_call=(_PREDICT,),
        ),
        Function(_PREDICT, LINEAR, ("x1_N", "x2_N", "w_D"), checks=(UNEQUAL_FEATURES, BAD_WEIGHTS)),
        Function(
            "compute_mse_loss",
            LINEAR,
            ("y_N", "yhat_N"),
            checks=("y_N and yhat_N must have the same length",),
        ),
        Function(
            "compute_mse_gradient",
            LINEAR,
            (*_DATA, "w_D"),
            checks=(UNEQUAL_DATA, BAD_WEIGHTS),
            may_call=(_PREDICT, "compute_mse_loss"),
        ),
        Function(
            "fit_linear_regression_gd",
            LINEAR,
            _DATA,
            {"lr": 0.1, "num_epochs": 1000},
            checks=(UNEQUAL_DATA, BAD_EPOCHS),
            may_call=(_PREDICT, "compute_mse_loss", "compute_mse_gradient"),
        ),
        Function(
            "generate_interaction_synthetic_classification_data",
            LOGISTIC,
            ("n",),
            {"noise_std": 0.5, "threshold": 5.0, "seed": 42},
            checks=(BAD_N,),
        ),
        Function("sigmoid", LOGISTIC, ("z_N",)),
        Function(
            _PROBA,
            LOGISTIC,
            ("x1_N", "x2_N", "w_D"),
            checks=(UNEQUAL_FEATURES, BAD_WEIGHTS),
            may_call=("sigmoid",),
        ),
        Function(
            "compute_bce_loss",
            LOGISTIC,
            ("y_N", "p_N"),
            checks=("y_N and p_N must have the same length",),
        ),
        Function(
            "compute_bce_gradient",
            LOGISTIC,
            (*_DATA, "w_D"),
            checks=(UNEQUAL_DATA, BAD_WEIGHTS),
            may_call=("sigmoid", _PROBA, "compute_bce_loss"),
        ),
        Function(
            "fit_logistic_regression_gd",
            LOGISTIC,
            _DATA,
            {"lr": 0.5, "num_epochs": 1000},
            checks=(UNEQUAL_DATA, BAD_EPOCHS),
            may_call=("sigmoid", _PROBA, "compute_bce_loss", "compute_bce_gradient"),
        ),
    ]
}
