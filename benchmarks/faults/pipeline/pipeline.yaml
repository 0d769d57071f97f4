name: stamp
description: Notes its own start in the ledger.
parameters:
  number: {type: integer, description: The case.}
  ledger: {type: string, description: The ledger's file.}
outputs:
  - file: stamp.tsv
    title: Stamp
