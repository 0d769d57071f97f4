import { type Cell, legible } from "../text/format";
import { addressOf, DOI_RESOLVER } from "./identifiers";

export function Value({ cell, namespace, exact }: { cell: Cell; namespace?: string; exact?: boolean }) {
  if (cell === null) return <i class="absent">missing</i>;
  const address = addressOf(cell, namespace);
  if (address) {
    const title = address.startsWith(DOI_RESOLVER)
      ? "Open it, through doi.org"
      : "Open its database entry, through Bioregistry";
    return (
      <a href={address} target="_blank" rel="noreferrer" title={title}>
        {String(cell)}
      </a>
    );
  }
  if (typeof cell !== "number" || exact) return <>{String(cell)}</>;
  return <span title={String(cell)}>{legible(cell)}</span>;
}
