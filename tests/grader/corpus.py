"""Wrong and correct solutions, each a few edits of the plain one."""

from pathlib import Path

from hwgrader.assignment.folder import load

LINEAR, LOGISTIC = FILES = tuple(load().files)
FUNCTIONS = {name: file for file, names in load().defines.items() for name in names}
PLAIN = {
    LINEAR: Path(__file__).with_name("plain_linear.py").read_text(),
    LOGISTIC: Path(__file__).with_name("plain_logistic.py").read_text(),
}
GEN1, PREDICT, MSE, GRAD1, FIT1, GEN2, SIGMOID, PROBA, BCE, GRAD2, FIT2 = FUNCTIONS
GENS, PREDICTORS, GRADS, FITS = (GEN1, GEN2), (PREDICT, PROBA), (GRAD1, GRAD2), (FIT1, FIT2)


def edited(*edits):
    """Apply each (function or functions, old, new) inside that function, and return the files."""
    files = dict(PLAIN)
    for names, old, new in edits:
        for name in [names] if isinstance(names, str) else names:
            file = FUNCTIONS[name]
            start = files[file].index(f"def {name}(")
            body, gap, rest = files[file][start:].partition("\n\n\n")
            assert old in body, (name, old)
            body = body.replace(old, new, 1 if old == "\n" else -1)
            files[file] = files[file][:start] + body + gap + rest
    for name, text in files.items():
        compile(text, name, "exec")  # or a botched edit would pass for a caught mistake
    return {name: text.encode() for name, text in files.items()}


def first(names, code):
    """An edit that runs `code` before a function's own body."""
    return names, "\n", f"\n{code}".replace("\n", "\n    ") + "\n"


RNG, NOISE, RULE = "np.random.default_rng(seed)", "rng.normal(0, noise_std, n)", "4 * x1_N * x2_N"
X1, X2 = "x1_N = rng.uniform(0, 2, n)", "x2_N = rng.uniform(0, 2, n)"
SCORE = "b + w1 * x1_N + w2 * x2_N + w3 * x1_N * x2_N"
STEP, INNER = "w = w - lr * grad", "\n        "
CLIP, LOGISTIC_FORMULA = "np.clip(p_N, eps, 1 - eps)", "1 / (1 + np.exp(-z_N))"
BCE_TERMS = "y_N * np.log(p) + (1 - y_N) * np.log(1 - p)"
LOOPED = "np.array([b + w1 * u + w2 * v + w3 * u * v for u, v in zip(x1_N, x2_N)])"
VECTORIZED = "np.vectorize(lambda u, v: b + w1 * u + w2 * v + w3 * u * v)(x1_N, x2_N)"

# (where, old, new, words that the feedback must hold)
_WRONG = [
    (GENS, RNG, "np.random.default_rng()", "equal seeds give different"),
    (GENS, RNG, "np.random.default_rng(42)", "seed argument is ignored"),
    (GENS, RNG, "np.random.default_rng(seed or 42)", "seed argument is ignored"),
    (GENS, RNG, "np.random.default_rng(seed or None)", "equal seeds give different"),
    (GENS, NOISE, "np.random.normal(0, noise_std, n)", "equal seeds give different"),
    (GENS, X1, "x1_N = rng.random(n)", "x1 should range over [0, 2]"),
    (GENS, X2, "x2_N = rng.uniform(-2, 2, n)", "x2 should range over [0, 2]"),
    (GENS, X2, "x2_N = rng.triangular(0, 0.01, 2, n).clip(0, 1.8) / 0.9", "not uniform"),
    (GENS, X1, "x1_N = rng.integers(0, 3, n) * 1.0", "not uniform"),
    (GENS, X2, "x2_N = x1_N.copy()", "x1 equals x2"),
    (GENS, X2, f"x2_N = {RNG}.uniform(0, 2, n)", "x1 equals x2"),
    (GENS, NOISE, "rng.normal(0, noise_std**2, n)", "standard deviation"),
    (GENS, NOISE, "rng.normal(0, noise_std**0.5, n)", "standard deviation"),
    (GENS, NOISE, "rng.normal(0, 0.5, n)", "noise_std"),
    (GENS, NOISE, "rng.normal(0, noise_std or 0.5, n)", "noise_std"),
    (GENS, NOISE, "rng.normal(0, noise_std)", "noise"),
    (GENS, NOISE, "rng.normal(noise_std, noise_std, n)", "mean"),
    (GENS, NOISE, "rng.uniform(-1, 1, n) * noise_std * 3**0.5", "not Gaussian"),
    (GENS, " + noise\n", "\n", "noise is missing"),
    (GENS, f" + {RULE}", "", "interaction term w3*x1*x2 is missing"),
    (GENS, RULE, "4 * x1_N * x1_N", "squares x1"),
    (GENS, "2 * x1_N + 3 * x2_N", "3 * x1_N + 2 * x2_N", "swapped"),
    (GENS, "= 1 + 2", "= 2", "intercept"),
    (GENS, "noise_std=0.5", "noise_std=1.0", "defaults"),
    (GENS, "n < 1", "n < 0", "argument checks"),
    (GENS, "n = int(n)", "pass", "n = int(n)"),
    (GENS, "return x1_N, x2_N, y_N", "return np.c_[x1_N, x2_N], y_N", "3 arrays"),
    (GEN1, NOISE, f"{NOISE} * x1_N * 0.75**0.5", "noise"),
    (GEN2, "(s >= threshold).astype(int)", "s", "not 0 or 1"),
    (GEN2, "s >= threshold", "s >= 5.0", "threshold argument is ignored"),
    (GEN2, "s >= threshold", "s >= (threshold or 5.0)", "threshold is mishandled"),
    (GEN2, "s >= threshold", "s >= int(threshold)", "threshold is mishandled"),
    (GEN2, "s >= threshold", "s > threshold", "use >=, not >"),
    (GEN2, "s >= threshold", "s < threshold", "reversed"),
    (GEN2, ".astype(int)", "", "bool array"),
    (GEN2, ".astype(int)", ".astype(float)", "int array"),
    (PREDICTORS, " + w3 * x1_N * x2_N", "", "interaction term w3*x1*x2 is missing"),
    (PREDICTORS, "b + w1", "w1", "intercept b is missing"),
    (PREDICTORS, "b, w1, w2, w3 =", "b, w2, w1, w3 =", "swapped"),
    (PREDICTORS, "b, w1, w2, w3 =", "w1, w2, w3, b =", "first weight"),
    (PREDICTORS, "w3 * x1_N * x2_N", "w3 * (x1_N + x2_N)", "adds x1 and x2"),
    (PREDICTORS, "w1 * x1_N", "w1 * x1_N**2", "should be `x1_N`"),
    (PREDICTORS, SCORE, LOOPED, "loops over the samples"),
    (PREDICTORS, SCORE, VECTORIZED, "loops over the samples"),
    (PREDICTORS, SCORE, f"({SCORE})[:, None]", "shape (3, 1)"),
    (PREDICTORS, SCORE, f"np.squeeze({SCORE})", "type or shape"),
    (PREDICTORS, "    return ", "    ", "return statement"),
    (PREDICTORS, "x1_N and x2_N must", "x1 and x2 must", "argument checks"),
    (PREDICTORS, "len(w_D) != 4", "len(w_D) < 4", "argument checks"),
    (PREDICTORS, "b, w1, w2, w3 = w_D", "b, w1, w2, w3 = w_D; w_D *= 0", "changes its input w_D"),
    (PREDICT, SCORE, f"list({SCORE})", "a list"),
    (PREDICT, SCORE, "b + w1 * x1_N + w2 * x2_N + w3 * x1_N @ x2_N", "`w3 * x1_N * x2_N`"),
    (PROBA, "sigmoid(", "(", "sigmoid is missing"),
    (PROBA, "return sigmoid", "return 1 - sigmoid", "class 0"),
    (PROBA, f"sigmoid({SCORE})", f"1.0 * (sigmoid({SCORE}) >= 0.5)", "labels"),
    (MSE, "np.mean", "np.sum", "sums"),
    (MSE, "np.mean", "0.5 * np.mean", "halved"),
    (MSE, "np.mean(r**2)", "np.mean(r**2) ** 0.5", "RMSE"),
    (MSE, "r**2", "r * 2", "doubled"),
    (MSE, "np.mean(r**2)", "np.random.rand()", "equal inputs"),
    (MSE, "def compute_mse_loss", "def compute_mse", "not defined"),
    (GENS, X1, "x1_N = np.linspace(0, 2, n)", "x1 is the same for every seed"),
    (MSE, "r**2", "abs(r)", "absolute"),
    (MSE, "np.mean(r**2)", "np.mean(r) ** 2", "squares the mean"),
    (MSE, "np.mean(r**2)", "np.sum(r**2) / 3", "/ len(y_N)`"),
    (MSE, "np.mean(r**2)", "round(np.mean(r**2), 4)", "rounded to 4 decimals"),
    (MSE, "np.mean(r**2)", "r**2", "take its mean"),
    (MSE, "r = yhat_N - y_N", "r = yhat_N; r -= y_N", "changes its input yhat_N"),
    (MSE, "np.mean", "np.meen", "numpy does not have"),
    (SIGMOID, "-z_N", "z_N", "opposite sign"),
    (SIGMOID, LOGISTIC_FORMULA, "1 / 1 + np.exp(-z_N)", "brackets"),
    (SIGMOID, LOGISTIC_FORMULA, "np.exp(z_N) / (1 + np.exp(z_N))", "NaN"),
    (SIGMOID, "np.exp", "__import__('math').exp", "a function of one number"),
    (SIGMOID, "-z_N", "-z_N.astype(float)", "raises AttributeError"),
    (SIGMOID, "-z_N", "-np.atleast_1d(z_N)", "scalar"),
    (SIGMOID, "-z_N", "-np.clip(z_N, -10, 10)", "should be `z_N`"),
    (BCE, "-np.mean", "np.mean", "minus sign"),
    (BCE, "np.mean", "np.sum", "sums"),
    (BCE, "np.log(", "np.log2(", "log2"),
    (BCE, BCE_TERMS, "y_N * np.log(p)", "(1 - y)*log(1 - p) is missing"),
    (BCE, BCE_TERMS, "p * np.log(y_N + eps) + (1 - p) * np.log(1 - y_N + eps)", "mixed up"),
    (BCE, CLIP, "p_N", "not guarded"),
    (BCE, CLIP, "p_N + eps", "not guarded at p = 1"),
    (BCE, CLIP, "np.maximum(p_N, eps)", "not guarded at p = 1"),
    (BCE, CLIP, "np.minimum(p_N, 1 - eps)", "not guarded at p = 0"),
    (BCE, "1e-12", "1e-20", "not guarded at p = 1"),
    (BCE, "1e-12", "1e-3", "epsilon"),
    (BCE, CLIP, "np.clip(p_N, eps, 1 - eps, out=p_N)", "changes its input p_N"),
    (GRADS, "np.array([db", "-np.array([db", "opposite sign"),
    (GRADS, "np.mean", "np.sum", "sums"),
    (GRADS, "d1, d2, d3]", "d2, d1, d3]", "swapped"),
    (GRADS, "[db, d1, d2, d3]", "[d1, d2, d3, db]", "belongs first"),
    (GRADS, "d2, d3]", "d2, 0]", "interaction term is dropped"),
    (GRADS, "d2, d3]", "d2]", "shape"),
    (GRADS, "r * x1_N * x2_N", "r * x1_N", "lacks x2"),
    (GRADS, "r * x1_N * x2_N", "r * x2_N * x2_N", "squares x2"),
    (GRADS, "np.mean(r)", "np.sum(r)", "entry [0] of the result is wrong"),
    (
        GRADS,
        "np.array([db, d1, d2, d3])",
        "np.clip([db, d1, d2, d3], -0.5, 0.5)",
        "the result is wrong",
    ),
    (GRADS, " or len(x1_N) != len(y_N)", "", "argument checks"),
    (GRADS + FITS, "!= len(y_N)", "> len(y_N)", "argument checks"),
    (GRADS + FITS, "!= len(x2_N)", "> len(x2_N)", "argument checks"),
    (GRAD1, "return 2 *", "return", "factor 2 is lost"),
    (GRAD2, "return np", "return 2 * np", "belongs to the MSE"),
    (GRAD2, "db =", "r = r * (r + y_N) * (1 - r - y_N); db =", "cancelled"),
    (GRAD2, "db =", "r = (r + y_N >= 0.5) - y_N; db =", "predicted labels"),
    (FITS, STEP, "w = w + lr * grad", "should be `w - lr * grad`"),
    (FITS, STEP, "w = w - grad", "not multiplied by lr"),
    (FITS, STEP, "w = w - lr * grad / len(y_N)", "divided by N"),
    (FITS, STEP, "w = -lr * grad", "replaces the weights"),
    (FITS, STEP, "w - lr * grad", "never move"),
    (FITS, STEP, f"{STEP}; lr *= 0.999", "num_epochs steps"),
    (FITS, STEP, "w = w - lr * grad / max(1, np.linalg.norm(grad))", "num_epochs steps"),
    (FITS, STEP, "w = w - lr * (grad + 0.01 * w)", "num_epochs steps"),
    (FITS, STEP, f"{STEP}{INNER}if abs(lr * grad).max() < 1e-8: break", "remove this line"),
    (FITS, STEP, f"{STEP}{INNER}if abs(grad).max() < 1e-12: break", "do not stop early"),
    (FITS, STEP, f"{STEP}{INNER}if losses[-1] < 1e-9: break", "do not stop early"),
    (FITS, STEP, f"{STEP}{INNER}if losses[-1] > losses[0]: lr /= 2", "num_epochs steps"),
    (FITS, INNER + STEP, f"\n    {STEP}", "first update"),
    (FITS, "np.zeros(4)", "np.ones(4)", "from zero"),
    (FITS, "np.zeros(4)", "np.random.default_rng(0).normal(0, 0.01, 4)", "from zero"),
    (FITS, "range(num_epochs)", "range(num_epochs + 1)", "one update too many"),
    (FITS, "range(num_epochs)", "range(1, num_epochs)", "one update short"),
    (FITS, "range(num_epochs)", "range(min(num_epochs, 100))", "first result is 0.9524 times"),
    (FITS, "(x1_N, x2_N, y_N, w)", "(x1_N[:256], x2_N[:256], y_N[:256], w)", "num_epochs steps"),
    (FITS, "np.array(losses)", "losses", "a list"),
    (FITS, "np.array(losses)", "losses[-1]", "shape"),
    (FITS, "w, np.array(losses)", "np.array(losses), w", "results are swapped"),
    (FITS, "losses = []", "losses = globals().setdefault('kept', [])", "one loss in each"),
    (FITS, "num_epochs=1000", "num_epochs=100", "defaults"),
    (FITS, "num_epochs < 1", "num_epochs < 0", "argument checks"),
    (FIT1, "w - lr", "w - 0.1", "lr argument is ignored"),
    (FIT1, "x2_N, w)", f"x2_N, w - lr * {GRAD1}(x1_N, x2_N, y_N, w))", "after the update"),
    (FIT2, "x2_N, w)", f"x2_N, w - lr * {GRAD2}(x1_N, x2_N, y_N, w))", "after the update"),
    (FIT2, "(y_N, out)", "(out, y_N)", "losses are not those"),
    (FIT2, "np.array(losses)", "np.round(losses, 4)", "rounded"),
    (BCE, "-np.mean(", "-(lambda terms: round(np.mean(terms), 4))(", "rounded"),
    (FIT2, "lr=0.5", "lr=0.1", "defaults"),
]
WRONG = [
    (name, old, new, words)
    for names, old, new, words in _WRONG
    for name in ([names] if isinstance(names, str) else names)
]
# The points of the tests that each of them fails.
_LOST = """
2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 1 2 1 4 3 4 3 2 1 2 1 2 1 2 1 2 3 2 3 2 3 2 3 1 1
1 1 1 1 9 8 2 4 3 3 3 2 3 1 1 3 3 5 3 5 3 5 3 3 3 5 3 1 1 1 1 1 1 1 1 6 4 1 1 1 1 1 1 1 3 3 3 3
5 5 5 5 7 7 2 2 5 5 5 5 6 1 7 3 3 1 5 1 1 3 6 4 4 6 4 2 2 2 2 2 2 1 10 8 10 8 6 5 10 8 4 3 11 9
4 3 4 3 6 5 10 8 1 1 1 1 1 1 1 1 1 1 10 8 8 8 11 10 11 10 11 10 11 10 11 10 11 7 11 9 10 9 1 1 1
1 1 1 10 6 11 10 11 10 11 10 12 11 12 11 1 1 10 9 1 1 6 5 12 11 6 5 1 1 1 1 11 4 3 3 3 4 1
"""
LOST = [int(points) for points in _LOST.split()]

_MATRIX = "np.column_stack([np.ones(len(x1_N)), x1_N, x2_N, x1_N * x2_N])"
_STABLE = "np.where(z_N >= 0, 1 / (1 + np.exp(-z_N)), np.exp(z_N) / (1 + np.exp(z_N)))"
_ADDED = "y_N * np.log(p_N + eps) + (1 - y_N) * np.log(1 - p_N + eps)"
_PYTHON_NOISE = "np.array([rng.gauss(0, noise_std) for _ in range(n)])"
CORRECT = {
    "plain": [],
    "RandomState": [(GENS, RNG, "np.random.RandomState(seed)")],
    "global seed": [(GENS, f"rng = {RNG}", "np.random.seed(seed); rng = np.random")],
    "Philox": [(GENS, RNG, "np.random.Generator(np.random.Philox(seed))")],
    "features in one draw": [(GENS, X1, ""), (GENS, X2, "x1_N, x2_N = 2 * rng.random((n, 2)).T")],
    "noise drawn first": [
        (GENS, NOISE, "e * noise_std"),
        (GENS, X1, f"e = rng.normal(size=n); {X1}"),
    ],
    "no draw for no noise": [(GENS, NOISE, f"{NOISE} if noise_std else 0")],
    "the random module": [
        (GENS, RNG, "__import__('random').Random(seed)"),
        (GENS, "rng.uniform(0, 2, n)", "np.array([rng.uniform(0, 2) for _ in range(n)])"),
        (GENS, NOISE, _PYTHON_NOISE),
    ],
    "factored rule": [
        (GENS, f"1 + 2 * x1_N + 3 * x2_N + {RULE}", "(3 + 4 * x1_N) * x2_N + 2 * x1_N + 1")
    ],
    "generator calls the predictor": [
        (GEN1, f"1 + 2 * x1_N + 3 * x2_N + {RULE}", f"{PREDICT}(x1_N, x2_N, np.arange(1, 5))")
    ],
    "labels by where": [(GEN2, "(s >= threshold).astype(int)", "np.where(s < threshold, 0, 1)")],
    "narrow labels": [(GEN2, "astype(int)", "astype(np.uint8)")],
    "design matrix": [(PREDICTORS, SCORE, f"{_MATRIX} @ w_D")],
    "loop over the weights": [(PREDICTORS, SCORE, f"sum(w * x for w, x in zip(w_D, {_MATRIX}.T))")],
    "Python floats": [
        (MSE, "np.mean(r**2)", "float(r @ r) / len(r)"),
        (BCE, "-np.mean(", "-float(np.mean("),
        (BCE, "p))", "p)))"),
    ],
    "residual reversed twice": [(GRAD1, "db =", "r = -r; db ="), (GRAD1, "return 2", "return -2")],
    "loops outside the predictors": [
        (GRADS, "np.mean(r * x1_N)", "sum(u * v for u, v in zip(r, x1_N)) / len(r)")
    ],
    "two-sided sigmoid": [(SIGMOID, LOGISTIC_FORMULA, _STABLE)],
    "tanh sigmoid": [(SIGMOID, LOGISTIC_FORMULA, "0.5 + 0.5 * np.tanh(z_N / 2)")],
    "power sigmoid": [(SIGMOID, "np.exp(-z_N)", "np.e**-z_N")],
    "clipped score": [(SIGMOID, "-z_N", "-np.clip(z_N, -30, 30)")],
    "clipped sigmoid": [
        (SIGMOID, LOGISTIC_FORMULA, f"np.clip({LOGISTIC_FORMULA}, 1e-7, 1 - 1e-7)")
    ],
    "looping sigmoid": [
        (SIGMOID, LOGISTIC_FORMULA, f"np.vectorize(lambda z_N: {LOGISTIC_FORMULA})(z_N)")
    ],
    "a decorator without wraps": [
        (SIGMOID, "def ", "def timed(f): return lambda *args: f(*args)\n@timed\ndef ")
    ],
    "vectorized sigmoid": [(SIGMOID, "def ", "@np.vectorize\ndef ")],
    "epsilon as a parameter": [
        (BCE, "p_N):\n    if", "p_N, eps=1e-9):\n    if"),
        (BCE, "eps = 1e-12", ""),
    ],
    "update in place": [(FITS, STEP, "w -= lr * grad")],
    "keyword calls": [(FITS, "x2_N, y_N, w)", "x2_N, w_D=w, y_N=y_N)")],
    "a print in every epoch": [(FITS, STEP, f"{STEP}; print('époque', _, w, losses[-1])")],
    "warnings": [first(FITS, "import warnings; warnings.warn('slow'); np.exp(np.array([1e4]))")],
    "extra checks": [first(FITS, "assert lr > 0 and np.isfinite(x1_N).all()")],
    "helper function": [
        (PREDICTORS, SCORE, "_score(x1_N, x2_N, *w_D)"),
        (PREDICTORS, "def ", f"def _score(x1_N, x2_N, b, w1, w2, w3):\n    return {SCORE}\ndef "),
    ],
    **{f"clipped at {eps}": [(BCE, "1e-12", eps)] for eps in ("1e-16", "1e-7")},
    **{
        f"added {eps}": [(BCE, "1e-12", eps), (BCE, BCE_TERMS, _ADDED)] for eps in ("1e-16", "1e-7")
    },
}
