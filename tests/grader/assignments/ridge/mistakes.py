from hwgrader import Mistake

MISTAKES = [
    Mistake("Ridge.fit", "np.eye(X.shape[1])", "1", "it adds alpha off the diagonal too"),
    Mistake("Ridge.fit", " - x_mean @ self.coef_", "", "its intercept ignores the means of X"),
    Mistake("Ridge.predict", " + self.intercept_", "", "it leaves out the intercept"),
    Mistake("cross_validate", "X[kept], y[kept]", "X, y", "it trains on the held-out rows too"),
    Mistake("best_alpha", "np.argmin", "np.argmax", "it picks the worst alpha"),
]
