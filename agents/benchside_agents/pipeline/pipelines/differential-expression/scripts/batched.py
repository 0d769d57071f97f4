"""PyDESeq2's solvers, run on many genes at once. One gene at a time, nearly all their time is the cost of calls.

A gene that does not converge goes to PyDESeq2's own solver. So do all first estimates of dispersion: their likelihood
can be flat, so they depend on the optimiser, and the trend depends on them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydeseq2 import utils
from pydeseq2.default_inference import DefaultInference
from scipy.optimize.elementwise import bracket_root, find_root
from scipy.special import digamma, gammaln, ndtr

Array = NDArray[Any]
RIDGE = 1e-6
MOST_CELLS = 4_000_000
"""Of genes × samples × coefficients at once, which bounds the memory."""
MOST_ITERATIONS = 50
LARGEST_COEFFICIENT = 30


class BatchedInference(DefaultInference):  # type: ignore[misc]
    """Its methods take and give samples × genes. The functions below them take genes × samples."""

    def irls(
        self, counts: Array, size_factors: Array, design_matrix: Array, disp: Array, min_mu: float, beta_tol: float
    ) -> tuple[Array, Array, Array, Array]:
        fits = [
            _irls(counts.T[genes], size_factors, design_matrix, disp[genes, None], min_mu, beta_tol)
            for genes in _batches(len(disp), design_matrix)
        ]
        beta, mu, hat, converged = map(np.concatenate, zip(*fits, strict=True))
        for gene in np.flatnonzero(~converged):
            beta[gene], mu[gene], hat[gene], converged[gene] = utils.irls_solver(
                counts[:, gene], size_factors, design_matrix, disp[gene], min_mu, beta_tol
            )
        return beta, mu.T, hat.T, converged

    def alpha_mle(
        self, counts: Array, design_matrix: Array, mu: Array, alpha_hat: Array, **settings: Any
    ) -> tuple[Array, Array]:
        if not settings.get("prior_reg"):
            estimates: tuple[Array, Array] = super().alpha_mle(counts, design_matrix, mu, alpha_hat, **settings)
            return estimates
        alpha = np.concatenate(
            [
                _mode(counts.T[genes], design_matrix, mu.T[genes], np.log(alpha_hat[genes]), settings["prior_disp_var"])
                for genes in _batches(len(alpha_hat), design_matrix)
            ]
        )
        converged = (alpha > settings["min_disp"]) & (alpha < settings["max_disp"])
        for gene in np.flatnonzero(~converged):
            alpha[gene], converged[gene] = utils.fit_alpha_mle(
                counts[:, gene], design_matrix, mu[:, gene], alpha_hat[gene], **settings
            )
        return alpha, converged

    def wald_test(
        self,
        design_matrix: Array,
        disp: Array,
        lfc: Array,
        mu: Array,
        ridge_factor: Array,
        contrast: Array,
        lfc_null: float,
        alt_hypothesis: None = None,
    ) -> tuple[Array, Array, Array]:
        """Two-sided only."""
        error = np.empty(len(disp))
        for genes in _batches(len(disp), design_matrix):
            information = _gram(design_matrix, mu.T[genes] / (1 + mu.T[genes] * disp[genes, None]))
            direction = np.linalg.inv(information + ridge_factor) @ contrast
            error[genes] = np.sqrt(np.einsum("gi,gij,gj->g", direction, information, direction))
        statistic = (lfc - lfc_null) @ contrast / error
        return 2 * ndtr(-np.abs(statistic)), statistic, error


def _batches(genes: int, design: Array) -> Iterator[slice]:
    size = max(1, MOST_CELLS // design.size)
    return (slice(start, start + size) for start in range(0, genes, size))


def _gram(design: Array, weights: Array) -> Array:
    """XᵀWX for each gene."""
    return np.asarray(design.T * weights[:, None, :] @ design)


def _irls(
    counts: Array, sizes: Array, design: Array, disp: Array, min_mu: float, tolerance: float
) -> tuple[Array, Array, Array, Array]:
    """Iteratively reweighted least squares, with PyDESeq2's start, ridge and rule for stopping."""
    ridge = RIDGE * np.eye(design.shape[1])
    beta = np.log(counts / sizes + 0.1) @ np.linalg.pinv(design).T
    mu = np.maximum(sizes * np.exp(beta @ design.T), min_mu)
    deviance, converged = np.full(len(counts), 1000.0), np.zeros(len(counts), bool)
    left = np.arange(len(counts))
    for _ in range(MOST_ITERATIONS):
        weights = mu[left] / (1 + mu[left] * disp[left])
        working = np.log(mu[left] / sizes) + (counts[left] - mu[left]) / mu[left]
        step = np.linalg.solve(_gram(design, weights) + ridge, ((weights * working) @ design)[..., None])[..., 0]
        bounded = np.abs(step).max(axis=1) <= LARGEST_COEFFICIENT
        left = left[bounded]
        beta[left] = step[bounded]
        mu[left] = np.maximum(sizes * np.exp(beta[left] @ design.T), min_mu)
        now = 2 * _log_likelihood(counts[left], mu[left], disp[left])
        converged[left] = np.abs(now - deviance[left]) / (np.abs(now) + 0.1) <= tolerance
        deviance[left] = now
        left = left[~converged[left]]
        if not left.size:
            break
    weights = mu / (1 + mu * disp)
    hat = weights * (design @ np.linalg.inv(_gram(design, weights) + ridge) * design).sum(axis=2)
    return beta, sizes * np.exp(beta @ design.T), hat, converged


def _log_likelihood(counts: Array, mu: Array, disp: Array) -> Array:
    size = 1 / disp
    terms = gammaln(counts + size) - gammaln(counts + 1) - gammaln(size) + size * np.log(size)
    return np.asarray((terms - (counts + size) * np.log(size + mu) + counts * np.log(mu)).sum(axis=1))


def _mode(counts: Array, design: Array, mu: Array, centre: Array, variance: float) -> Array:
    """The dispersion that maximises the Cox-Reid likelihood times the log-normal prior, or NaN if none was found."""

    def slope(log_alpha: Array, genes: Array) -> Array:
        alpha, y, mean = np.exp(log_alpha)[:, None], counts[genes], mu[genes]
        size, weights = 1 / alpha, mean / (1 + mean * alpha)
        fit = size * (digamma(y + size) - digamma(size) - np.log1p(mean * alpha) - (y - mean) / (mean + size))
        adjustment = np.linalg.inv(_gram(design, weights)) * _gram(design, alpha * weights**2)
        return np.asarray(fit.sum(axis=1) - adjustment.sum(axis=(1, 2)) / 2 + (log_alpha - centre[genes]) / variance)

    genes = (np.arange(len(counts)),)
    around = bracket_root(slope, centre - 0.5, centre + 0.5, args=genes, maxiter=3)
    root = find_root(slope, around.bracket, args=genes, tolerances={"xatol": 1e-7})
    is_peak = around.success & root.success & (around.f_bracket[0] < 0)
    return np.where(is_peak, np.exp(root.x), np.nan)
