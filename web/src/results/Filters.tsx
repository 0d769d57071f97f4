import { type Column, isBound, type Typed } from "./columns";

export const LONGEST_FILTER = 200;

export function Filter({ column, typed, onChange }: { column: Column; typed: Typed; onChange(typed: Typed): void }) {
  const field = (key: keyof Typed, hint: string, says: string) => (
    <input
      type="text"
      maxLength={LONGEST_FILTER}
      placeholder={hint}
      aria-label={`${column.name} ${says}`}
      aria-invalid={key !== "contains" && !isBound(typed[key])}
      value={typed[key] ?? ""}
      onInput={(event) => onChange({ ...typed, [key]: event.currentTarget.value })}
    />
  );
  return (
    <div class="filter">
      {column.kind !== "number" && field("contains", "contains", "contains")}
      {column.kind !== "text" && field("low", "min", "at least")}
      {column.kind !== "text" && field("high", "max", "at most")}
    </div>
  );
}
