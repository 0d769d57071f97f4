import { legible } from "../text/format";
import type { ArtifactCard, ColumnFilter } from "../wire/generated";
import { namespaceOf } from "./identifiers";
import { ONE_LINE, type RowSize, THREE_LINES } from "./window";

const WIDEST = 44;
// Where rows wrap, only the first wide column keeps its whole width, so that more of the others are in sight.
const WIDEST_WRAPPED = 26;

export interface Column {
  index: number;
  name: string;
  /** "unknown" if its first rows are all missing. */
  kind: "number" | "text" | "unknown";
  namespace: string;
  /** In characters. It is fixed, so that nothing shifts as rows scroll by. */
  width: number;
}

export function columnsOf(card: ArtifactCard, exact: boolean): Column[] {
  const [, ...narrowed] = wrapping(card);
  return card.columns.map((name, index) => {
    const cells = card.rows.map((row) => row[index] ?? null).filter((cell) => cell !== null);
    const isNumber = cells.some((cell) => typeof cell === "number");
    const lengths = cells.map((cell) => (typeof cell === "number" && !exact ? legible(cell) : String(cell)).length);
    const width = Math.min(
      Math.max(name.length + 2, isNumber ? 9 : 8, ...lengths),
      narrowed.includes(index) ? WIDEST_WRAPPED : WIDEST,
    );
    const kind = isNumber ? "number" : cells.length ? "text" : "unknown";
    return { index, name, kind, namespace: namespaceOf(card, name), width };
  });
}

export function rowSizeOf(card: ArtifactCard): RowSize {
  return wrapping(card).length > 0 ? THREE_LINES : ONE_LINE;
}

/** The columns that often have phrases too long for one line, such as titles. */
function wrapping({ columns, rows }: ArtifactCard): number[] {
  const isPhrase = (cell: unknown) => typeof cell === "string" && cell.length > WIDEST && cell.includes(" ");
  return [...columns.keys()].filter((at) => rows.filter((row) => isPhrase(row[at])).length > rows.length / 3);
}

export type Typed = Partial<Record<"contains" | "low" | "high", string>>;

export const isBound = (text = "") => !text.trim() || Number.isFinite(Number(text));

/** A bound that is not a number is left out; its field is marked. */
export function filtersOf(typed: Record<number, Typed>): ColumnFilter[] {
  const bound = (text = "") => (text.trim() && isBound(text) ? Number(text) : undefined);
  return Object.entries(typed)
    .map(([column, { contains, low, high }]) => ({
      column: Number(column),
      contains: contains?.trim().toWellFormed() || undefined,
      low: bound(low),
      high: bound(high),
    }))
    .filter(({ contains, low, high }) => contains || low !== undefined || high !== undefined);
}
