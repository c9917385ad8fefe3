"""Small estimators that stand for a user's own, well or badly behaved."""

import os
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from tagsift._errors import InputError


class Ridge(BaseEstimator):
    def __init__(self, alpha=1.0, sign=1):
        self.alpha = alpha
        self.sign = sign

    def fit(self, X, y):
        self.mean_ = y.mean(axis=0)
        gram = X.T @ X + self.alpha * np.eye(X.shape[1])
        self.weights_ = self.sign * np.linalg.solve(gram, X.T @ (y - self.mean_))
        self.confidence_ = np.clip(self.decision_function(X), 0, 1) * y
        self.credible_labels_ = (self.confidence_ > 0.5).astype(int)
        return self

    def decision_function(self, X):
        return X @ self.weights_ + self.mean_

    def predict(self, X):
        return (self.decision_function(X) > 0.5).astype(int)


class Tunable(Ridge):
    """Its default ranks the tags the wrong way round."""

    tuning_grid: ClassVar = {"alpha": np.logspace(-1, 2, 4), "sign": (-1, 1)}

    def __init__(self, alpha=1.0, sign=-1):
        super().__init__(alpha, sign)


class Unruly(Ridge):
    def __init__(self, fault="prints", pids=None, alpha=1.0, sign=1):
        super().__init__(alpha, sign)
        self.fault = fault
        self.pids = pids

    def fit(self, X, y):
        print("fitting")
        if self.fault == "raises":
            raise ZeroDivisionError("out of luck")
        if self.fault == "refuses":
            raise InputError("Too many labels.")
        if self.fault == "crashes":
            os._exit(7)
        if self.fault == "hangs":
            self._hang()
        return super().fit(X, y)

    def _hang(self):
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
        Path(self.pids).write_text(f"{os.getpid()} {child.pid}\n", encoding="utf-8")
        # One call that never lets go of Python's lock, as compiled code may not.
        sum(range(10**11))
