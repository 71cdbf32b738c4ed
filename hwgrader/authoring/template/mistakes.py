from hwgrader import Mistake

MISTAKES = [
    Mistake("column_means", "np.mean", "np.sum", "it sums where it should average"),
    Mistake("standardise", "np.std", "np.var", "it divides by the variance, not by its root"),
]
