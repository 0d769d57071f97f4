import type { ArtifactCard } from "../wire/generated";

const RESOLVER = "https://bioregistry.io/";
// Other text with a colon may be a time, a locus or a lab's own code, which must not be sent to the resolver.
const PREFIXES = new Set(
  `chebi chembl cl clinvar dbsnp decipher doi doid drugbank ec efo ensembl entrez go hgnc hp icd10 interpro kegg mesh
   mgi mondo mp ncbigene ncbitaxon ncit omim orpha orphanet pdb pfam pmid pr pubchem.compound pubmed reactome refseq
   rgd so uberon umls uniprot uniprotkb wikipathways zfin`.split(/\s+/),
);
export const DOI_RESOLVER = "https://doi.org/";
const DOI = /^(?:doi:)?(10\.\d{4,9}(?:\.\d+)*\/\S{1,300})$/i;
const SELF_EVIDENT: [RegExp, string][] = [
  [/^ENS[A-Z]{0,3}[GTP]\d{11}$/, "ensembl"],
  [/^CHEMBL\d+$/, "chembl"],
  [/^DB\d{5}$/, "drugbank"],
];

/** The resolver's address for an id, which may be scoped by its type, as in `Disease::DOID:14330`. */
export function addressOf(value: unknown, namespace = ""): string | null {
  if (typeof value !== "string" && !Number.isInteger(value)) return null;
  const doi = DOI.exec(String(value))?.[1];
  if (doi) return DOI_RESOLVER + doi.toWellFormed().split("/").map(encodeURIComponent).join("/");
  const id = String(value).replace(/^[^:]+::/, "");
  const [, given, rest] = /^([A-Za-z][\w.]*):(\S+)$/.exec(id) ?? [];
  const prefix = (given ?? SELF_EVIDENT.find(([shape]) => shape.test(id))?.[1] ?? namespace).toLowerCase();
  const local = rest ?? id;
  if (!PREFIXES.has(prefix) || !/^\S{1,200}$/.test(local)) return null;
  return `${RESOLVER}${prefix}:${encodeURIComponent(local.toWellFormed())}`;
}

/** The namespace of a column of ids. A column that doubles as the names holds no ids. */
export function namespaceOf({ entities }: Pick<ArtifactCard, "entities">, column: string): string {
  const declared = entities.find(({ id_column, name_column }) => id_column === column && name_column !== column);
  return declared?.namespace ?? (/^(pmids?|pubmed(_ids?)?)$/i.test(column) ? "pubmed" : "");
}
