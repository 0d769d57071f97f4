"""Cox regression, with Efron's method for ties."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, stats
from statsmodels.duration.hazard_regression import PHReg, PHRegResults
from statsmodels.duration.survfunc import SurvfuncRight

from benchside.data.statistics.results import Cox, Estimate, Significance, Term
from benchside.data.statistics.summaries import Floats, Z
from benchside.errors import BadArguments, TooLarge

# statsmodels visits each in Python, many times over.
MOST_EVENT_TIMES = 10_000
MOST_TERMS = 40


def cox(
    time: Sequence[float],
    event: Sequence[int],
    covariates: Sequence[Sequence[float]],
    references: Sequence[int | None],
) -> Cox:
    """A covariate with a reference holds the numbers of groups. One without is a quantity."""
    times, events = np.asarray(time, float), np.asarray(event, float)
    if len(np.unique(times[events == 1])) > MOST_EVENT_TIMES:
        raise TooLarge(f"A Cox model is fitted to at most {MOST_EVENT_TIMES:,} different event times.")
    terms, design = _design(covariates, references)
    if len(terms) >= events.sum():
        raise BadArguments(
            f"A Cox model needs more events than coefficients, and this has {events.sum():.0f} for {len(terms)}."
        )
    # One scale for all, so that one tolerance suits all.
    scale = design.std(axis=0)
    design = (design - design.mean(axis=0)) / scale
    model = PHReg(times, design, status=events, ties="efron")
    zero = np.zeros(len(terms))
    if np.linalg.eigvalsh(-model.hessian(zero)).min() < 1e-9 * events.sum():
        raise BadArguments(
            "The Cox model cannot be fitted: among those at risk of the events, a covariate is constant or is "
            "determined by the others."
        )
    # Plain Newton steps overshoot on skewed covariates.
    fit = optimize.minimize(
        lambda beta: _finite(-model.loglike(beta)),
        zero,
        jac=lambda beta: np.nan_to_num(-model.score(beta)),
        hess=lambda beta: np.nan_to_num(-model.hessian(beta)),
        method="trust-exact",
        options={"gtol": 1e-7, "maxiter": 50},
    )
    try:
        covariance = np.linalg.inv(-model.hessian(fit.x))
    except np.linalg.LinAlgError:
        covariance = np.full((len(terms), len(terms)), np.nan)
    errors = np.sqrt(np.diag(covariance))
    # Where the likelihood rises for ever, the next step stays long however flat the slope has become.
    settled = (np.abs(covariance @ model.score(fit.x)) < 1e-3) & (errors < 1e3)
    proportional = _proportional(PHRegResults(model, fit.x, covariance), times, events, covariance)
    for i in np.flatnonzero(settled):
        beta, error = fit.x[i] / scale[i], errors[i] / scale[i]
        value, low, high = np.exp([beta, beta - Z * error, beta + Z * error])
        terms[i] = Term(
            covariate=terms[i].covariate,
            level=terms[i].level,
            coefficient=beta,
            error=error,
            ratio=Estimate(value=value, low=low, high=high),
            z=beta / error,
            p=2 * stats.norm.sf(abs(beta / error)),
            proportional_p=proportional[i] if np.isfinite(proportional[i]) else None,
        )
    statistic = max(0, 2 * (-fit.fun - model.loglike(zero)))
    test = Significance(
        name="Likelihood-ratio test",
        details="the whole model against none",
        symbol="χ²",
        statistic=statistic,
        df=len(terms),
        p=stats.chi2.sf(statistic, len(terms)),
    )
    return Cox(terms=terms, test=test)


def _finite(loss: float) -> float:
    return loss if np.isfinite(loss) else np.inf


def _design(covariates: Sequence[Sequence[float]], references: Sequence[int | None]) -> tuple[list[Term], Floats]:
    arrays = [np.asarray(values, float) for values in covariates]
    terms = [
        Term(covariate=number, level=level)
        for number, (values, reference) in enumerate(zip(arrays, references, strict=True))
        for level in ([None] if reference is None else sorted(set(range(int(values.max()) + 1)) - {reference}))
    ]
    if len(terms) > MOST_TERMS:
        raise TooLarge(f"A Cox model may have {MOST_TERMS} coefficients, and this would have {len(terms)}.")
    columns = [arrays[t.covariate] if t.level is None else arrays[t.covariate] == t.level for t in terms]
    return terms, np.column_stack(columns).astype(float)


def _proportional(fit: PHRegResults, times: Floats, events: Floats, covariance: Floats) -> Floats:
    """Grambsch and Therneau's 1994 test of scaled Schoenfeld residuals against Kaplan-Meier time."""
    seen, curve = events == 1, SurvfuncRight(times, events)
    if len(curve.surv_times) < 3:
        return np.full(len(covariance), np.nan)
    clock = 1 - np.append(1, curve.surv_prob)[np.searchsorted(curve.surv_times, times[seen])]
    clock -= clock.mean()
    slopes = clock @ fit.schoenfeld_residuals[seen] @ covariance
    return np.asarray(stats.chi2.sf(seen.sum() * slopes**2 / (np.diag(covariance) * (clock @ clock)), 1))
