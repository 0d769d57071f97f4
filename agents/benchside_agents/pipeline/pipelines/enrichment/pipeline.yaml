name: enrichment
version: "1"
title: Gene set enrichment
description: >-
  Finds the pathways or other gene sets that are enriched in a differential expression result or a list of genes, by
  over-representation against the measured genes or by preranked GSEA. The sets come from a GMT file or a graph.
words:
  - gene set enrichment
  - gene set analysis
  - pathway enrichment
  - pathway analysis
  - functional enrichment
  - enriched
  - over-representation
  - overrepresentation
  - over-represented
  - overrepresented
  - ORA
  - GSEA
subjects: [gene, set, pathway, term, result, list]

inputs:
  genes:
    kind: genes
    description: A differential expression table, a selection from one, or a list of genes.
  gene_sets:
    kind: gene_sets
    description: A GMT file, or a graph's sets of genes.
    words: [sets, pathways, GMT]
  background:
    kind: genes
    description: The genes that were measured. Default is every gene of the table that the genes came from.
    optional: true
    whole_of: genes
    words: [universe]

parameters:
  method:
    type: choice
    description: Test the overlap of each set with chosen genes, or its place in the ranking of all genes.
    default: over-representation
    choices:
      over-representation: [ORA, overrepresentation, over-represented, overrepresented, hypergeometric]
      ranked: [GSEA, preranked, pre-ranked]
    requires:
      ranked: [genes.stat|t|score|log2FoldChange|logFC|avg_log2FC]
  direction:
    type: choice
    description: For over-representation, the genes to take by the sign of their fold change.
    default: both
    choices:
      both: [up and down]
      up: [upregulated, up-regulated]
      down: [downregulated, down-regulated]
    requires:
      up: [genes.log2FoldChange|logFC|avg_log2FC]
      down: [genes.log2FoldChange|logFC|avg_log2FC]
  gene_alpha:
    type: number
    description: For over-representation on a whole result, the adjusted p-value below which a gene is taken.
    default: 0.05
    minimum: 1.0e-300
    maximum: 0.5
    words: [gene cutoff, gene FDR, gene padj]
    compared: ["<"]
  rank_by:
    type: column
    of: genes
    description: For the ranked method, the column of signed scores. Default is stat, t, score or the fold change.
    optional: true
    words: [rank by, ranked by, ranking by]
  alpha:
    type: number
    description: The false discovery rate below which a set is called enriched.
    default: 0.05
    minimum: 1.0e-12
    maximum: 0.5
    words: [FDR, false discovery rate, padj, adjusted p-value, adjusted p, q-value]
    compared: ["<"]
  min_size:
    type: integer
    description: The fewest measured genes that a set may have.
    default: 10
    minimum: 2
    words: [minimum size, minimum set size]
  max_size:
    type: integer
    description: The most measured genes that a set may have.
    default: 500
    minimum: 2
    maximum: 5000
    words: [maximum size, maximum set size]
  seed:
    type: integer
    description: For the ranked method, the seed of the random numbers.
    default: 1
    minimum: 0
    maximum: 2147483647

steps:
  match: Match the genes to the sets
  score: Test the sets

packages: [gseapy, numpy, scipy]
resources: {cores: 2, memory_mb: 4000}

outputs:
  - file: sets.tsv
    title: "Gene sets, by {test}"
    numbers: [padj, pvalue, fold_enrichment, overlap, expected, size, NES, ES]
    entities: {type: Pathway, id_column: set_id, name_column: set, namespace: gene-sets}
    ranking: by adjusted p-value, smallest first
    subsets:
      significant:
        says: "adjusted p-value below {alpha}"
        words: [significant, enriched]
        where: [[padj, "<", alpha]]
  - file: top.tsv
    title: "The first {shown} gene sets, by {test}"
    numbers: [effect, padj, size]
    spec: charts/top.json
  - file: unmatched.tsv
    title: Genes left out, as they are in no set or not in the background
    optional: true
    entities: {type: Gene, id_column: gene_id, name_column: symbol}

heading: "Gene set enrichment ({method}) on {dataset}"

plan:
  Test [method=over-representation]: Over-representation, by a one-sided hypergeometric test
  Genes tested [method=over-representation]: >-
    Of a whole result, those with an adjusted p-value below {gene_alpha}; of a list or a selection, all.
    Direction: {direction}.
  Compared with [method=over-representation]: >-
    The measured genes that are in at least one set. If those are not known, all genes in the sets.
  Test [method=ranked]: "Preranked GSEA on all measured genes, with the seed {seed}"
  Ranked by [method=ranked]: >-
    The first of the columns stat (DESeq2's Wald statistic), t, score and the fold change, unless rank_by ({rank_by})
    names another
  Sets tested: "Those with {min_size} to {max_size} measured genes"
  Enriched: "Adjusted p-value below {alpha} (Benjamini-Hochberg)"

method: >-
  Gene sets were tested for enrichment by {test}. {how} {matching} Of {sets:,} sets, the {tested:,} with {min_size} to
  {max_size} measured genes were tested. P-values were adjusted by the Benjamini-Hochberg method, and sets below {alpha}
  were called enriched.

summary: |-
  **{significant:,}** of {tested:,} gene sets are enriched at an adjusted p-value below {alpha}{directions}.{leaders}

  {how} {matching} Of the {sets:,} sets, those with {min_size} to {max_size} measured genes were tested, and their p-values were adjusted by Benjamini-Hochberg.{cautions}
