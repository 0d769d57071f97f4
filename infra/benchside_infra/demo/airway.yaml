source:
  name: airway
  # Change this with anything below, so that installed copies are replaced.
  version: inmoose 0.9.1, GENCODE 44
  title: Airway smooth muscle RNA-seq (GEO GSE52778)
  credit: >-
    Himes et al., PLoS One 2014 (PMID 24926665); counts from Bioconductor's airway package, as distributed in InMoose;
    gene symbols from GENCODE 44, as distributed in CellTypist.
  licence: GPL-3.0-or-later (InMoose); MIT (CellTypist)

description: >-
  Raw RNA-seq counts of four human airway smooth muscle cell lines, each with and without dexamethasone.
namespace: Ensembl
columns:
  - name: cell
    description: The cell line. Each gave one treated and one untreated sample.
    words: [cell line, cell-line, donor]
  - name: dex
    description: Whether the sample was treated with dexamethasone.
    words: [dexamethasone, treatment, dexamethasone treatment, dex treatment]
    levels:
      trt: [treated, treatment, dexamethasone, dex, dexamethasone-treated, dex-treated, dexamethasone treated, dex treated]
      untrt: [untreated, control, not treated, non-treated]
    reference: untrt
  - name: albut
    description: Whether the sample was treated with albuterol. None of these was.
    words: [albuterol]
  - name: avgLength
    description: The average read length.
    words: [read length, average read length]
    numeric: true
  - name: SampleName
    description: The GEO sample accession.
  - name: Experiment
    description: The SRA experiment accession.
  - name: BioSample
    description: The BioSample accession.
