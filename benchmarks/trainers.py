"""Time linear_gd and logistic_gd beside a plain NumPy loop and warm jitted JAX, in float64.

Run as `python -m benchmarks.trainers`; it needs `pip install jax`. The peers are handed
[1 X] ready made, and JAX has it on its device; our times include all checks and copies.
"JAX-T" is JAX tuned further, with the matrix stored transposed.
"""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.timing import best_times
from coursework.regression_models import least_squares, linear_gd, logistic_gd

FEATURES, RATE = 10, 0.1
SIZES = (1_000, 20_000, 50_000, 100_000, 1_000_000)


def linear_terms(xp: Any, z: Any, y: Any) -> tuple[Any, Any]:
    """Return the mean loss and its derivative by each score, under NumPy or JAX."""
    residual = z - y
    return residual @ residual / len(y), 2 * residual


def logistic_terms(xp: Any, z: Any, y: Any) -> tuple[Any, Any]:
    p = 1 / (1 + xp.exp(-z))
    return -(y @ xp.log(p) + (1 - y) @ xp.log(1 - p)) / len(y), p - y


def numpy_loop(terms: Callable[..., Any], A: Any, y: Any, epochs: int) -> tuple[Any, Any]:
    theta, losses = np.zeros(A.shape[1]), np.empty(epochs)
    for epoch in range(epochs):
        losses[epoch], slopes = terms(np, A @ theta, y)
        theta -= RATE / len(y) * (slopes @ A)
    return theta, losses


@partial(jax.jit, static_argnums=(0, 3, 4))
def jax_scan(terms: Callable[..., Any], A: Any, y: Any, epochs: int, transposed: bool) -> Any:
    def step(theta: Any, _: None) -> tuple[Any, Any]:
        loss, slopes = terms(jnp, theta @ A if transposed else A @ theta, y)
        return theta - RATE / len(y) * (A @ slopes if transposed else slopes @ A), loss

    return jax.lax.scan(step, jnp.zeros(FEATURES + 1), length=epochs)


def jax_loop(*args: Any) -> Any:
    return jax.block_until_ready(jax_scan(*args))


def peak_memory(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(trainer: Callable[..., Any], terms: Any, X: Any, y: Any, epochs: int) -> None:
    A = np.column_stack([np.ones(len(X)), X])
    rivals = [
        partial(trainer, X, y, RATE, epochs),
        partial(numpy_loop, terms, A, y, epochs),
        partial(jax_loop, terms, jnp.array(A), jnp.array(y), epochs, False),
        partial(jax_loop, terms, jnp.array(A.T), jnp.array(y), epochs, True),
    ]
    answers = [np.concatenate(rival()) for rival in rivals]  # this also warms JAX up
    for answer in answers[1:]:
        np.testing.assert_allclose(answers[0], answer, rtol=1e-9)
    rounds = int(np.clip(1e8 / (len(X) * epochs), 2, 25))
    ours, plain, jitted, tuned = times = best_times(
        *rivals, rounds=rounds, rest=0.15 * (len(X) >= 100_000)
    )
    print(
        f"{trainer.__name__:12}{len(X):>10,}{epochs:>7}",
        *(f"{1000 * seconds:9.2f}" for seconds in times),
        f"{min(plain, jitted) / ours:8.1f}x{tuned / ours:8.1f}x",
        f"{peak_memory(rivals[0]) / (X.nbytes + y.nbytes):8.2f}",
        flush=True,
    )


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    print("Times in ms. Gain: over the faster of NumPy and JAX. Memory: peak extra / data.")
    titles = ("ours", "NumPy", "JAX", "JAX-T", "gain", "vs JAX-T", "memory")
    print(f"{'':12}{'rows':>10}{'epochs':>7}", *(f"{title:>9}" for title in titles))
    rng = np.random.default_rng(0)
    for n in SIZES:
        X = rng.normal(size=(n, FEATURES))
        y = 1 + X @ rng.normal(size=FEATURES) + rng.normal(size=n)
        for epochs in (50, 400):
            compare(linear_gd, linear_terms, X, y, epochs)
        for epochs in (50, 400) if n < SIZES[-1] else (50,):
            compare(logistic_gd, logistic_terms, X, (y > 1).astype(float), epochs)
    A = np.column_stack([np.ones(len(X)), X])
    ours, peer = best_times(lambda: least_squares(X, y), lambda: np.linalg.lstsq(A, y, rcond=None))
    print(f"least_squares, {len(X):,} rows: {1000 * ours:.0f} ms; lstsq {1000 * peer:.0f} ms")


if __name__ == "__main__":
    main()
