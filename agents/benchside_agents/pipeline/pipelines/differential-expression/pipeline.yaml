name: differential-expression
version: "2"
title: Differential expression
description: >-
  Finds the genes whose expression differs between two groups of samples, from raw RNA-seq counts, with DESeq2's
  method (PyDESeq2). It can adjust for covariates such as batch or donor.
words:
  - differential expression
  - differential gene expression
  - differentially expressed
  - expressed differently
  - compare expression
  - compare gene expression
  - DE
  - DEG
  - DEGs
  - DGE
  - DESeq
  - DESeq2
  - PyDESeq2
subjects: [gene, expression, differ, change, RNA-seq, RNAseq, counts, volcano plot]

inputs:
  counts:
    kind: counts
    description: Raw counts, with a row for each gene and a column for each sample.
  samples:
    kind: samples
    description: The sample sheet. Default is that of the counts' data set.
  gene_names:
    kind: gene_names
    description: Gene ids and their symbols.
    optional: true

parameters:
  design:
    type: design
    description: >-
      A sum of sample-sheet columns, such as "~ batch + condition". The contrast's column is added if it is missing.
      Default is that column alone.
  contrast:
    type: contrast
    description: >-
      The column, the level to test and the reference level, such as "condition,treated,control". A positive fold
      change means higher in the tested level.
  alpha:
    type: number
    description: The adjusted p-value below which a gene is called significant.
    default: 0.05
    minimum: 1.0e-12
    maximum: 0.5
    words: [FDR, false discovery rate, padj, adjusted p-value, adjusted p, q-value]
    compared: ["<"]
  min_count:
    type: integer
    description: A gene is tested only if it has at least this many reads in min_samples samples.
    default: 10
    minimum: 1
    words: [minimum count]
  min_samples:
    type: integer
    description: The number of samples that must reach min_count.
    default: smaller group
    minimum: 1
    words: [minimum samples]

steps:
  prepare: Check and filter the counts
  fit: Fit the model and test
  rank: Name and rank the genes
  volcano: Draw the volcano plot

packages: [pydeseq2, numpy, scipy, pandas, matplotlib]
resources: {cores: 4, memory_mb: 4000}

outputs:
  - file: genes.tsv
    title: "Differential expression in {dataset}, {test} vs {reference}"
    media_type: text/tab-separated-values
    numbers: [log2FoldChange, padj, pvalue, baseMean, lfcSE, stat]
    entities: {type: Gene, id_column: gene_id, name_column: symbol}
    ranking: by adjusted p-value, smallest first, up and down together
    subsets:
      significant:
        says: "adjusted p-value below {alpha}, up and down together"
        words: [significant, differentially expressed, significantly differentially expressed, significantly changed, DE]
        where: [[padj, "<", alpha]]
      up:
        says: "higher in {test} than in {reference}, with an adjusted p-value below {alpha}"
        words: [upregulated, up-regulated, up regulated, significantly upregulated, significantly up-regulated, overexpressed]
        where: [[padj, "<", alpha], [log2FoldChange, ">", 0]]
      down:
        says: "lower in {test} than in {reference}, with an adjusted p-value below {alpha}"
        words: [downregulated, down-regulated, down regulated, significantly downregulated, significantly down-regulated,
                underexpressed]
        where: [[padj, "<", alpha], [log2FoldChange, "<", 0]]
  - file: volcano.png
    title: "Volcano plot, {test} vs {reference}"
    media_type: image/png

heading: "Differential expression on {dataset}: {test} vs {reference}, {adjustment}"

plan:
  Groups: "{groups}"
  Reference level: "{reference}, of {factor}"
  Design: "{design}, {adjustment}.{unadjusted}"
  Up means: "Higher in {test} than in {reference}: a positive log2 fold change"
  Filter: "Genes with at least {min_count} reads in at least {min_samples} samples"
  Significant: "Adjusted p-value below {alpha} (Wald test, Benjamini-Hochberg)"

method: >-
  Differential expression in {dataset} was tested with DESeq2's method as implemented in PyDESeq2, comparing {test}
  with the reference level {reference} of {factor} under the design {design}. The groups were {groups}. Of {genes:,}
  genes, the {tested:,} with at least {min_count} reads in at least {min_samples} samples were tested. P-values from the
  Wald test were adjusted by the Benjamini-Hochberg method, and those below {alpha} were called significant. Log2 fold
  changes were not shrunk, and a positive one means higher in {test}.

summary: |-
  Of {tested:,} genes tested in {dataset}, **{significant:,}** differ between {test} and {reference} at an adjusted p-value below {alpha}: **{up:,} up** and **{down:,} down**. Up, a positive log2 fold change, means higher in {test} than in {reference}.

  The design was {design}. Of {genes:,} genes, those with at least {min_count} reads in at least {min_samples} samples were tested. Genes left without an adjusted p-value, as outliers or by independent filtering: {unadjusted_genes:,}. Fold changes are not shrunk.
