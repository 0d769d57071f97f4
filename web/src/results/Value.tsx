import { type Cell, legible } from "../text/format";
import { addressOf } from "./identifiers";

export function Value({ cell, namespace, exact }: { cell: Cell; namespace?: string; exact?: boolean }) {
  if (cell === null) return <i class="absent">missing</i>;
  const address = addressOf(cell, namespace);
  if (address) {
    return (
      <a href={address} target="_blank" rel="noreferrer" title="Open its database entry, through Bioregistry">
        {String(cell)}
      </a>
    );
  }
  if (typeof cell !== "number" || exact) return <>{String(cell)}</>;
  return <span title={String(cell)}>{legible(cell)}</span>;
}
