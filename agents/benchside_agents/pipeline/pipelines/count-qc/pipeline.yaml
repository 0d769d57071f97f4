name: count-qc
version: "1"
title: Count QC
description: >-
  Checks the quality of raw RNA-seq counts before an analysis: library sizes, detected genes, a PCA and the correlation
  between samples. It names the samples that look odd.
words:
  - QC
  - quality control
  - quality check
  - check the quality
  - sample QC
  - PCA
  - principal component analysis
  - principal components
  - library sizes
  - sample correlation
  - outlier samples
subjects: [count, sample, RNA-seq, RNAseq, plot, outlier, quality, gene, expression]

inputs:
  counts:
    kind: counts
    description: Raw counts, with a row for each gene and a column for each sample.
  samples:
    kind: samples
    description: The sample sheet. Default is that of the counts' data set.
    optional: true

parameters:
  colour_by:
    type: column
    description: >-
      The sample-sheet column that colours the plots. Default is the column with the fewest groups, of those with
      replicates.
    optional: true
    words: [colour by, color by, coloured by, colored by, colouring by, coloring by, grouped by, by]
  top_genes:
    type: integer
    description: The number of most variable genes that the PCA uses.
    default: 500
    minimum: 10
    words: [most variable genes, variable genes]

steps:
  normalise: Check and normalise the counts
  compare: Compare the samples

packages: [pydeseq2, numpy, scipy, pandas]
resources: {cores: 1, memory_mb: 4000}

outputs:
  - file: samples.tsv
    title: "Quality of the samples in {dataset}"
    numbers: [reads, detected_genes, size_factor, top_genes_share, nearest_correlation, PC1, PC2]
  - file: pca.tsv
    title: "PCA of the {pca_genes:,} most variable genes, after a variance-stabilising transform"
    numbers: [PC1, PC2]
    spec: charts/pca.json
  - file: reads.tsv
    title: "Library sizes{shown}"
    numbers: [reads]
    spec: charts/reads.json
  - file: detected.tsv
    title: "Detected genes{shown}"
    numbers: [detected_genes]
    spec: charts/detected.json
  - file: correlation.tsv
    title: "Pearson correlation between samples{shown}"
    numbers: [correlation]
    spec: charts/correlation.json
  - file: components.tsv
    title: Variance explained by each principal component
    numbers: [percent_of_variance]
  - file: correlations.csv
    title: The correlation of every pair of samples

heading: "Count QC on {dataset}"

plan:
  Transform: DESeq2's variance-stabilising transform, blind to the groups
  PCA: "The {top_genes} most variable genes, centred and not scaled"
  Odd samples: Named by library size, detected genes and correlation. None is removed.

method: >-
  The {sample_count:,} samples of {dataset} were compared by library size, detected genes and correlation, and none was
  removed. Principal components were computed from the {pca_genes:,} most variable genes, centred and not scaled, after
  DESeq2's variance-stabilising transform, blind to the groups. Correlations were taken over the {expressed:,} genes
  with at least 10 reads in at least 2 samples.

summary: |-
  The {sample_count:,} samples of {dataset} have {least_reads:,} to {most_reads:,} reads, and {least_detected:,} to {most_detected:,} detected genes of {genes:,}. **{verdict}**{odd}

  PC1 explains {pc1:.1f}% of the variance and PC2 {pc2:.1f}%, among the {pca_genes:,} most variable genes after DESeq2's variance-stabilising transform, blind to the groups.{colouring} Correlations run from {least_correlation:.3f} to {most_correlation:.3f}, over the {expressed:,} genes with at least 10 reads in at least 2 samples.

  {rules}
