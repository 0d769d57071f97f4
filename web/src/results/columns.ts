import { legible } from "../text/format";
import type { ArtifactCard, ColumnFilter } from "../wire/generated";
import { namespaceOf } from "./identifiers";
import { ONE_LINE, type RowSize, THREE_LINES } from "./window";

const WIDEST = 44;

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
  return card.columns.map((name, index) => {
    const cells = card.rows.map((row) => row[index] ?? null).filter((cell) => cell !== null);
    const isNumber = cells.some((cell) => typeof cell === "number");
    const lengths = cells.map((cell) => (typeof cell === "number" && !exact ? legible(cell) : String(cell)).length);
    const width = Math.min(Math.max(name.length + 2, isNumber ? 9 : 8, ...lengths), WIDEST);
    const kind = isNumber ? "number" : cells.length ? "text" : "unknown";
    return { index, name, kind, namespace: namespaceOf(card, name), width };
  });
}

/** Rows are taller where a column is mostly phrases too long for it, such as titles. */
export function rowSizeOf({ columns, rows }: Pick<ArtifactCard, "columns" | "rows">): RowSize {
  const isPhrase = (cell: unknown) => typeof cell === "string" && cell.length > WIDEST && cell.includes(" ");
  const wraps = columns.some((_, at) => rows.filter((row) => isPhrase(row[at])).length > rows.length / 3);
  return wraps ? THREE_LINES : ONE_LINE;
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
