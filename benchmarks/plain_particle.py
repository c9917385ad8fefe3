"""PARTICLE as the paper writes it: dense matrices, Python loops and a LinearSVC for each pair.

It shares no code with the package. The tests hold each equation against it, and the speed
benchmark times it. Names follow the paper, and features are dense.
"""

from itertools import combinations

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

VIRTUAL = "V"


def neighbours(X, k):
    N = []
    for j, x in enumerate(X):
        order = np.argsort(np.linalg.norm(X - x, axis=1))
        N.append(order[order != j][:k])
    return N


def eq_1(X, N):
    """Column j of W rebuilds row j."""
    W = np.zeros((len(X), len(X)))
    for j, x in enumerate(X):
        W[N[j], j] = nnls(X[N[j]].T, x)[0]
    return W


def eq_2(Y):
    F = np.zeros(Y.shape)
    for i, row in enumerate(Y):
        if row.any():
            F[i, row] = 1 / row.sum()
    return F


def eq_3_and_4(W, Y, alpha, max_iter=1000, tol=1e-5):
    d = W.sum(axis=0)
    H = W / np.where(d > 0, d, 1)
    F = F_0 = eq_2(Y)
    for _ in range(max_iter):
        F_hat = alpha * (H.T @ F) + (1 - alpha) * F_0
        previous, F = F, np.zeros(Y.shape)
        for i, row in enumerate(Y):
            F[i, row] = F_hat[i, row] / F_hat[i, row].sum()
        if np.abs(F - previous).max() <= tol:
            break
    return F


def eq_5_and_6(X, N, F):
    confidence = np.ones(F.shape)
    for j, x in enumerate(X):
        distance = np.linalg.norm(X[N[j]] - x, axis=1)
        omega = 1 - distance / distance.sum() if distance.any() else np.ones(len(distance))
        lambdas = F[N[j]].T @ omega
        if lambdas.max() > lambdas.min():
            confidence[j] = (lambdas - lambdas.min()) / (lambdas.max() - lambdas.min())
    return confidence


def eq_7(confidence, Y, thr):
    credible = np.zeros(Y.shape, dtype=bool)
    for j, lambdas in enumerate(confidence):
        best = lambdas[Y[j]].max(initial=0)
        for label in np.flatnonzero(Y[j]):
            credible[j, label] = lambdas[label] >= thr or lambdas[label] == best
    return credible


def eq_8(credible, Y, u, z):
    """The class of each row that takes part."""
    examples = {}
    for i in range(len(Y)):
        if credible[i, u] and not Y[i, z]:
            examples[i] = +1
        elif credible[i, z] and not Y[i, u]:
            examples[i] = -1
    return examples


def eq_9(credible, Y, u):
    examples = {}
    for i in range(len(Y)):
        if credible[i, u]:
            examples[i] = +1
        elif not Y[i, u]:
            examples[i] = -1
    return examples


def train(X, examples, estimator):
    """A classifier g and its empirical accuracy r."""
    rows, classes = list(examples), np.array(list(examples.values()))
    if len(set(classes)) == 1:
        return lambda X: np.full(len(X), classes[0]), 1.0
    model = clone(estimator).fit(X[rows], classes)
    return model.decision_function, model.score(X[rows], classes)


def eq_10_and_11(X, classifiers, q):
    gamma = {label: np.zeros(len(X)) for label in [*range(q), VIRTUAL]}
    for (u, z), (g, r) in classifiers.items():
        margins = g(X)
        gamma[u] += r * (margins > 0)
        gamma[z] += r * (margins <= 0)
    return np.column_stack([gamma[u] for u in range(q)]), gamma[VIRTUAL]


def eq_13(X, classifiers, q):
    C = np.zeros((len(X), q), dtype=int)
    for (u, z), (g, _) in classifiers.items():
        margins = g(X)
        C[:, u] += margins > 0
        C[:, z] += margins <= 0
    return C


def eq_15_to_18(delta, Y, C):
    """Posterior odds, from the counts `delta` of the training rows and `C` of the new ones."""
    m, q = Y.shape
    odds = np.zeros(C.shape)
    for u in range(q):
        prior = (1 + Y[:, u].sum()) / (2 + m)
        kappa, kappa_bar = np.zeros(q), np.zeros(q)
        for i in range(m):
            (kappa if Y[i, u] else kappa_bar)[delta[i, u]] += 1
        given_true = (1 + kappa[C[:, u]]) / (q + kappa.sum())
        given_false = (1 + kappa_bar[C[:, u]]) / (q + kappa_bar.sum())
        odds[:, u] = prior * given_true / ((1 - prior) * given_false)
    return odds


def plain_particle(X, candidates, X_test, mode="vls", k=10, alpha=0.95, thr=0.9, estimator=None):
    """Table 1 of the paper. Returns the scores of `X_test`, which are above 0 for its labels."""
    estimator = LinearSVC(C=1, random_state=0) if estimator is None else estimator
    scaler = MinMaxScaler().fit(X)
    X, X_test, Y = scaler.transform(X), scaler.transform(X_test), candidates > 0
    q = Y.shape[1]
    N = neighbours(X, k)
    F = eq_3_and_4(eq_1(X, N), Y, alpha)
    credible = eq_7(eq_5_and_6(X, N, F), Y, thr)

    problems = {(u, z): eq_8(credible, Y, u, z) for u, z in combinations(range(q), 2)}
    if mode == "vls":
        problems |= {(u, VIRTUAL): eq_9(credible, Y, u) for u in range(q)}
    classifiers = {pair: train(X, rows, estimator) for pair, rows in problems.items() if rows}
    if mode == "vls":
        gamma, gamma_virtual = eq_10_and_11(X_test, classifiers, q)
        return (gamma - gamma_virtual[:, None]).round(9)  # Eq. 12
    C, delta = eq_13(X_test, classifiers, q), eq_13(X, classifiers, q)
    return np.log(eq_15_to_18(delta, Y, C))  # Eq. 14
