"""The shipped workflows' scripts, run in this process on seeded data whose truth is known."""

import gzip
import json
import math
import os
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydeseq2.default_inference import DefaultInference
from scipy.stats import fisher_exact

from benchside_agents.pipeline import catalogue

DE, QC, ENRICHMENT = "differential-expression", "count-qc", "enrichment"


def scripts(name):
    return catalogue.FOLDER / name / "scripts"


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    """Runs a pipeline's steps in a new working folder, and gives its summary."""

    def run(name, inputs, **given):
        monkeypatch.chdir(tmp_path_factory.mktemp(name))
        monkeypatch.syspath_prepend(scripts(name))
        monkeypatch.setattr(sys, "argv", ["script", "1"])
        for folder in ("inputs", "results", "prepared", "fitted", "normalised", "matched"):
            Path(folder).mkdir()
        pipeline = catalogue.load(catalogue.FOLDER / name)
        stage(pipeline, inputs, given)
        for step in pipeline.steps:
            runpy.run_path(str(scripts(name) / f"{step}.py"), run_name="__main__")
        return json.loads(Path("results/summary.json").read_text())

    return run


def stage(pipeline, inputs, given):
    for name, content in inputs.items():
        text = content if isinstance(content, str) else content.to_csv(sep="\t")
        Path("inputs", pipeline.inputs[name].file(name)).write_text(text)
    defaults = {name: spec.default for name, spec in pipeline.parameters.items()}
    labels = {"dataset": "d", "test": "b", "reference": "a"}
    Path("parameters.json").write_text(json.dumps(defaults | given | {"labels": labels}))


def result(name):
    return pd.read_csv(f"results/{name}.tsv", sep="\t", index_col=0)


def experiment(pairs=4, genes=300, donor_spread=0.1):
    """The first 30 genes are 4 times higher in group b."""
    draw = np.random.default_rng(3)
    sheet = pd.DataFrame(
        {"donor": [f"d{at // 2}" for at in range(2 * pairs)], "group": ["a", "b"] * pairs},
        index=pd.Index([f"s{at}" for at in range(2 * pairs)], name="sample"),
    )
    mean = 2 ** draw.uniform(4, 11, (genes, 1)) * 2 ** draw.normal(0, donor_spread, (genes, pairs)).repeat(2, axis=1)
    mean[:30, 1::2] *= 4
    counts = draw.poisson(mean * draw.gamma(50, 1 / 50, mean.shape))
    return pd.DataFrame(counts, pd.Index([f"g{at}" for at in range(genes)], name="gene_id"), sheet.index), sheet


def design(*columns, contrast=("group", "b", "a"), min_samples=3):
    return {
        "design": [{"column": column, "numeric": False} for column in columns],
        "contrast": dict(zip(("column", "test", "reference"), contrast, strict=True)),
        "min_samples": min_samples,
    }


def test_pairing_finds_changes_that_donors_hide(run):
    counts, sheet = experiment(donor_spread=2)
    unpaired = run(DE, {"counts": counts, "samples": sheet}, **design("group"))
    paired = run(DE, {"counts": counts, "samples": sheet}, **design("donor", "group"))
    genes = result("genes")
    assert unpaired["up"] < 15
    assert 30 <= paired["up"] <= 33
    assert set(genes.index[:30]) == set(counts.index[:30])
    assert genes.log2FoldChange[:30].median() == pytest.approx(2, abs=0.15)


def test_a_wild_count_among_many_replicates_is_not_called_a_change(run):
    counts, sheet = experiment(pairs=8, genes=150)
    counts.loc["g100", "s1"] *= 200
    run(DE, {"counts": counts, "samples": sheet}, **design("group"))
    assert abs(result("genes").log2FoldChange["g100"]) < 0.5


def test_a_confounded_design_is_refused(run):
    counts, sheet = experiment()
    with pytest.raises(SystemExit, match="confounded"):
        run(DE, {"counts": counts, "samples": sheet.assign(day=sheet.group)}, **design("day", "group"))


def test_batched_solvers_agree_with_pydeseq2s_own():
    counts, sheet = experiment(genes=80)
    counts.iloc[0, ::2], counts.iloc[1] = 0, [0, 0, 0, 0, 0, 0, 0, 900]
    matrix = pd.get_dummies(sheet, drop_first=True).assign(one=1).to_numpy(float)
    known = {"counts": counts.to_numpy().T, "design_matrix": matrix}
    sizes, dispersion = np.linspace(0.7, 1.4, 8), np.linspace(0.01, 0.3, 80)
    found = []
    for solver in (runpy.run_path(str(scripts(DE) / "batched.py"))["BatchedInference"], DefaultInference):
        solver = solver(n_cpus=1)
        beta, mu, hat, _ = solver.irls(**known, size_factors=sizes, disp=dispersion, min_mu=0.5, beta_tol=1e-8)
        prior = {"min_disp": 1e-8, "max_disp": 10, "prior_disp_var": 0.5, "cr_reg": True, "prior_reg": True}
        alpha, converged = solver.alpha_mle(**known, mu=mu, alpha_hat=dispersion, **prior)
        tests = solver.wald_test(matrix, dispersion, beta, mu, 1e-6 * np.eye(5), np.eye(5)[3], 0.0)
        found.append(([beta, mu, hat, *tests], alpha))
    for ours, theirs in zip(found[0][0], found[1][0], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-8)
    assert converged.sum() > 75
    np.testing.assert_allclose(found[0][1][converged], found[1][1][converged], rtol=2e-3)


@pytest.mark.parametrize(("degrees", "variance", "expected"), [(2, 1.5, 1.5), (3, 0.6, 0.6), (3, 0.01, 0.25)])
def test_the_priors_width_is_recovered_from_few_degrees_of_freedom(degrees, variance, expected):
    draw = np.random.default_rng(0)
    residuals = np.log(draw.chisquare(degrees, 20000) / degrees) + draw.normal(0, variance**0.5, 20000)
    estimate = runpy.run_path(str(scripts(DE) / "prior.py"))["prior_variance"]
    assert estimate(residuals, degrees) == pytest.approx(expected, rel=0.08)


def test_qc_separates_the_groups_and_calls_no_sound_sample_odd(run):
    counts, sheet = experiment()
    summary = run(QC, {"counts": counts, "samples": sheet})
    samples = result("samples")
    assert (summary["odd"], summary["colour"]) == ([], "group")
    assert samples.reads.tolist() == counts.sum().tolist()
    assert len(set(np.sign(samples.PC1[::2])) | set(-np.sign(samples.PC1[1::2]))) == 1
    assert summary["pc1"] > 60
    assert result("components").percent_of_variance.sum() == pytest.approx(100, abs=0.01)


def test_qc_names_a_shallow_an_empty_a_foreign_and_a_mislabelled_sample(run):
    counts, sheet = experiment(pairs=7)
    counts["s0"] //= 5
    counts["s1"] = 0
    counts["s2"] = np.random.default_rng(0).permutation(counts["s2"])
    sheet.loc["s3", "group"] = "a"
    run(QC, {"counts": counts, "samples": sheet}, colour_by="group")
    odd = result("samples").odd.dropna()
    assert list(odd.index) == ["s0", "s1", "s2", "s3"]
    assert "reads, against a median" in odd["s0"]
    assert "left out of the PCA" in odd["s1"]
    assert "best correlation" in odd["s2"]
    assert odd["s3"] == "it is labelled a but lies with b"


def test_qc_of_many_samples_draws_the_lowest_and_keeps_every_correlation(run):
    counts, sheet = experiment(pairs=25, genes=60)
    summary = run(QC, {"counts": counts, "samples": sheet.assign(age=range(50))}, colour_by="age")
    assert "40 lowest of 50" in summary["shown"]
    assert (len(result("reads")), len(result("correlation")), result("pca").colour.nunique()) == (40, 1600, 4)
    assert pd.read_csv("results/correlations.csv", index_col=0).shape == (50, 50)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda c: c / 3, "Raw counts are needed"), (lambda c: c.iloc[:, :2], "at least 3"), (lambda c: c % 5, "Only 0")],
)
def test_qc_refuses_counts_that_it_cannot_compare(run, spoil, cause):
    with pytest.raises(SystemExit, match=cause):
        run(QC, {"counts": spoil(experiment()[0])})


def gene_results():
    """Of 600 genes, the first 40 are up and the next 40 down. The last 10 have no adjusted p-value."""
    stat = np.random.default_rng(1).normal(0, 1, 600) + np.repeat([6, -6, 0], [40, 40, 520])
    columns = {"symbol": [f"SYM{at}" for at in range(600)], "stat": stat, "log2FoldChange": stat / 3, "baseMean": 50}
    columns["padj"] = np.repeat([0.001, 0.6, np.nan], [80, 510, 10])
    return pd.DataFrame(columns, pd.Index([f"ENSG{at:05}.7" for at in range(600)], name="gene_id"))


SETS = {
    "risen": [*range(25), *range(100, 105), *range(700, 720)],
    "fallen": [*range(40, 60), *range(105, 115)],
    "tiny": range(3),
    **{f"plain {at}": [at + 25, *range(120 + 60 * at, 180 + 60 * at)] for at in range(8)},
}


def gmt(spell="SYM{}"):
    return "".join("\t".join([name, "na", *map(spell.format, members)]) + "\n" for name, members in SETS.items())


@pytest.mark.parametrize(
    ("spell", "direction", "chosen", "way"),
    [
        ("SYM{}", "both", range(80), "by symbol"),
        ("ENSG{:05}", "up", range(40), "by id"),
        ("Sym{}", "down", range(40, 80), "ignoring case"),
    ],
)
def test_over_representation_is_fishers_test_among_gene_results_that_are_in_a_set(run, spell, direction, chosen, way):
    summary = run(ENRICHMENT, {"genes": gene_results(), "gene_sets": gmt(spell)}, direction=direction)
    sets = result("sets")
    background = set().union(*SETS.values()) & set(range(590))
    hits = background.intersection(chosen)
    assert set(sets.index) == SETS.keys() - {"tiny"}
    for name, row in sets.iterrows():
        inside = background.intersection(SETS[name])
        table = [[len(inside & hits), len(inside - hits)], [len(hits - inside), len(background - hits - inside)]]
        assert row.pvalue == pytest.approx(fisher_exact(table, alternative="greater").pvalue, rel=1e-9, abs=0)
    ranked = sets.pvalue.sort_values()
    by_hand = (ranked * 10 / np.arange(1, 11))[::-1].cummin()
    np.testing.assert_allclose(sets.padj[by_hand.index], by_hand)
    assert sets.index[0] == ("fallen" if direction == "down" else "risen")
    assert way in summary["matching"]
    assert f"{len(hits)} of these {len(chosen)}" in summary["matching"]
    assert len(result("unmatched")) == len(chosen) - len(hits)


def test_a_selection_is_taken_whole_and_tested_against_its_table(run):
    genes = gene_results()
    summary = run(ENRICHMENT, {"genes": genes.iloc[[*range(20), 100]], "background": genes, "gene_sets": gmt()})
    assert (result("sets").overlap["risen"], result("sets")["size"]["risen"], summary["cautions"]) == (21, 30, [])


@pytest.mark.parametrize(
    "genes",
    ["gene_id\tsymbol\n" + "".join(f"SYM{at}\t\n" for at in [0, *range(20)]), gene_results()[:20]],
    ids=["list", "filtered"],
)
def test_genes_without_a_background_are_tested_against_the_sets_with_a_caution(run, genes):
    summary = run(ENRICHMENT, {"genes": genes, "gene_sets": gmt()})
    assert (result("sets").overlap["risen"], result("sets")["size"]["risen"]) == (20, 50)
    assert "measured genes are not known" in summary["cautions"][0]


def enrichment_score(scores, inside):
    steps = np.where(inside, np.abs(scores) / np.abs(scores[inside]).sum(), -1 / (~inside).sum()).cumsum()
    return steps[np.abs(steps).argmax()]


def test_ranked_enrichment_agrees_with_a_running_sum_and_plain_permutations(run):
    genes = gene_results()
    faint_twin = genes[:1].assign(stat=-50, baseMean=1).set_axis(pd.Index(["twin"], name="gene_id"))
    inputs = {"genes": pd.concat([faint_twin, genes]), "gene_sets": gmt()}
    summary = run(ENRICHMENT, inputs, method="ranked")
    sets, order = result("sets"), np.argsort(-genes.stat.to_numpy())
    scores, draw = genes.stat.to_numpy()[order], np.random.default_rng(0)
    assert dict(sets.direction[:2]) == {"risen": "up", "fallen": "down"}
    assert summary["directions"] == ": 1 up and 1 down"
    for name, row in sets.iterrows():
        inside = np.isin(order, SETS[name])
        score = enrichment_score(scores, inside)
        null = np.array([enrichment_score(scores, draw.permutation(inside)) for _ in range(2000)]) / score
        assert pytest.approx(score, abs=1e-4) == row.ES
        assert pytest.approx(math.copysign(1 / null[null > 0].mean(), score), rel=0.06) == row.NES
        assert row.pvalue == pytest.approx((null[null > 0] >= 1).mean(), abs=0.08)
    run(ENRICHMENT, inputs, method="ranked")
    assert result("sets").equals(sets)


@pytest.mark.parametrize(
    ("change", "given", "cause"),
    [
        ({"gene_sets": gmt("{}")}, {}, "Only 0 of 590 genes are in the gene sets.*SYM0"),
        ({"gene_sets": "a,b,c\n"}, {}, "Line 1 of the gene sets is not GMT"),
        ({"genes": gene_results()[["symbol"]][:20]}, {"direction": "up"}, "no column of fold changes"),
        ({"genes": gene_results()[["symbol"]]}, {"method": "ranked"}, "needs a column of scores"),
        ({"genes": gene_results()[:80]}, {"method": "ranked"}, "needs every measured gene"),
        ({}, {"method": "ranked", "rank_by": "padj"}, "does not have both signs"),
        ({}, {"gene_alpha": 1e-9}, "No gene is left"),
        ({}, {"min_size": 100}, "No set has 100 to 500 measured genes: they have 3 to 61"),
    ],
)
def test_enrichment_refuses_what_it_cannot_test(run, change, given, cause):
    with pytest.raises(SystemExit, match=cause):
        run(ENRICHMENT, {"genes": gene_results(), "gene_sets": gmt()} | change, **given)


@pytest.mark.slow
def test_airway_agrees_with_r_by_default_and_its_pathways_make_sense(run):
    folder = Path(os.environ.get("BENCHSIDE_TEST_DATA", "absent"), "rnaseq").absolute()
    if not folder.exists():
        pytest.skip("airway and R's result are not in BENCHSIDE_TEST_DATA/rnaseq")
    names = pd.read_csv(folder / "ensembl_to_symbol.tsv.gz", sep="\t").groupby("ensembl_id")[["symbol"]].first()
    inputs = {
        "counts": gzip.decompress((folder / "airway_counts.tsv.gz").read_bytes()).decode(),
        "samples": (folder / "airway_samples.tsv").read_text(),
        "gene_names": names.rename_axis("gene_id"),
    }
    run(DE, inputs, **design("cell", "dex", contrast=("dex", "trt", "untrt"), min_samples=4))
    ours, theirs = result("genes"), pd.read_csv(folder / "airway_deseq2_reference.tsv.gz", sep="\t", index_col=0)
    found, expected = (set(genes.index[genes.padj < 0.05]) for genes in (ours, theirs))
    r = ours.log2FoldChange.corr(theirs.log2FoldChange)
    print(f"r = {r:.6f}; significant: ours {len(found)}, R {len(expected)}, both {len(found & expected)}")
    assert r >= 0.999
    assert len(found & expected) >= 0.93 * max(len(found), len(expected))
    run(ENRICHMENT, {"genes": ours, "gene_sets": (folder / "wikipathways_2016.symbols.gmt").read_text()})
    assert {"Adipogenesis", "Insulin Signaling"} <= set(result("sets").index[:10])
