# What the graph's labels and edges mean, and what people call them. The plainest wording comes first.
nodes:
  Gene:
    description: A human gene or locus, with its NCBI Gene id and symbol. Only those linked to a disease are here.
    words: [locus]
  Disease:
    description: >-
      A disease, mostly rare or inherited, as OMIM, Orphanet or DECIPHER lists it. Each catalogue has its own entry,
      so one disease may appear twice under the same name, with different annotations.
    words: [disorder, condition, syndrome, illness]
  Phenotype:
    description: A phenotypic abnormality, such as a sign, symptom or abnormal test result.
    words: [symptom, sign, feature, clinical feature, manifestation, abnormality, finding]
  Inheritance:
    description: The way in which a disease is passed on.
    words: [mode of inheritance, inheritance mode, inheritance pattern]
  Onset:
    description: The age at which a disease first shows.
    words: [age of onset, onset age]
  ClinicalModifier:
    description: The course, severity, triggers or variability of a disease. It is not an abnormality itself.
    words: [modifier, clinical course]
  MedicalHistory:
    description: An earlier event or exposure in a patient's life.
    words: [past medical history, exposure]
edges:
  ASSOCIATED_WITH:
    description: >-
      The gene is linked to the disease in OMIM or Orphanet. It may be a cause, a susceptibility factor or one gene in
      a deleted region, and the data do not say which.
    forward: [is associated with, is linked to, is involved in, is implicated in, is related to, causes, underlies,
              is mutated in]
    backward: [is associated with, is linked to, involves, is related to, is caused by]
  HAS_PHENOTYPE:
    description: >-
      The abnormality has been reported in the disease, at any frequency. Features reported only as absent are left
      out. An edge leads to the most specific term, so a broader term's diseases lie under it, through IS_A.
    forward: [has, presents with, shows, causes, features, is characterized by, manifests as, is associated with,
              is linked to, involves]
    backward: [is seen in, occurs in, is found in, is a symptom of, is a feature of, is caused by, is associated with,
               is linked to]
  HAS_INHERITANCE:
    description: The disease is passed on in this way.
    forward: [is inherited as, has, is passed on by, is transmitted as, follows]
    backward: [is the inheritance of, is seen in]
  HAS_ONSET:
    description: The disease has been reported to begin at this age.
    forward: [begins at, has, starts at, first appears at]
    backward: [is the onset of, is seen in]
  HAS_MODIFIER:
    description: The disease has this course, severity or trigger.
    forward: [has, is described as]
    backward: [describes, is seen in]
  HAS_HISTORY:
    description: Patients with the disease have been reported to have this history.
    forward: [has a history of, is preceded by]
    backward: [is in the history of, precedes]
  IS_A:
    description: The first term is a more specific kind of the second. Each edge is one step of the hierarchy.
    hierarchy: true
    forward: [is a kind of, is a type of, is a subtype of, is a form of, is a child of, falls under]
    backward: [is a parent of, has the subtype, is broader than, includes]
