"""DESeq2's width of the dispersion prior for designs with few residual degrees of freedom, which PyDESeq2 lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydeseq2.dds import DeseqDataSet
from scipy.special import chdtr, ndtri

FEW_DEGREES = 3
EDGES = np.linspace(-10, 10, 41)
VARIANCES = np.linspace(0, 8, 801)
LEAST_VARIANCE = 0.25
LEAST_SHARE = 1e-4
"""Added to each bin, so that an empty one has a logarithm. It is one of the 10,000 draws that DESeq2 simulates."""


class DataSet(DeseqDataSet):  # type: ignore[misc]
    def fit_dispersion_prior(self) -> None:
        super().fit_dispersion_prior()
        samples, coefficients = self.obsm["design_matrix"].shape
        genes = self.var[self.var["genewise_dispersions"] >= 100 * self.min_disp]
        if samples - coefficients <= FEW_DEGREES and len(genes):
            residuals = np.log(genes["genewise_dispersions"] / genes["fitted_dispersions"])
            self.uns["prior_disp_var"] = prior_variance(residuals.to_numpy(), samples - coefficients)


def prior_variance(residuals: NDArray[Any], degrees: int) -> np.float64:
    """The variance v for which log(χ²/degrees) + N(0, v) is nearest the log residuals, by Kullback-Leibler divergence.

    DESeq2 simulates that distribution. Here it is integrated over the normal's quantiles, so no seed is needed.
    """
    counts = np.histogram(residuals, EDGES)[0]
    seen = counts / max(counts.sum(), 1)
    normal = ndtri((np.arange(200) + 0.5) / 200)[:, None]

    def divergence(variance: float) -> float:
        shares = np.diff(chdtr(degrees, degrees * np.exp(EDGES - normal * variance**0.5)).mean(axis=0))
        return float(seen @ np.log((seen + LEAST_SHARE) / (shares / shares.sum() + LEAST_SHARE)))

    coarse = min(VARIANCES[::20], key=divergence)
    return np.float64(max(min(VARIANCES[np.abs(VARIANCES - coarse) < 0.2], key=divergence), LEAST_VARIANCE))
