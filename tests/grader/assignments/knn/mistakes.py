from hwgrader import Mistake

MISTAKES = [
    Mistake("load_seeds", "skiprows=1", "skiprows=2", "it skips the first row of data"),
    Mistake("split", "rng.permutation", "np.arange", "it does not shuffle the rows"),
    Mistake("euclidean", "np.sqrt", "np.abs", "it leaves out the square root"),
    Mistake("kernel_weights", "width**2", "width", "it does not square the width"),
    Mistake("predict", "[:, :k]", "[:, -k:]", "it takes the farthest rows, not the nearest"),
    Mistake("predict", "distance(X_q", "euclidean(X_q", "it ignores the distance argument"),
]
