import type { Values } from "../forms/draft";
import { fromValue, type Group } from "../forms/shape";
import { sentenceCase } from "../text/format";
import type { Slot } from "../wire/generated";

/** A form with one field for each slot, named by its position. */
export function formOf(slots: Slot[]): { shape: Group; start: Values } {
  const nth = (label: string, at: number) => slots.slice(0, at + 1).filter((slot) => slot.label === label).length;
  const fields = slots.map(({ label, value, options }, at) => ({
    name: `${at}`,
    label: sentenceCase(label) + (nth(label, at) > 1 ? ` ${nth(label, at)}` : ""),
    shape: options.length ? { kind: "choice" as const, options } : fromValue(value),
    required: false,
  }));
  return { shape: { kind: "group", fields }, start: Object.fromEntries(slots.map(({ value }, at) => [at, value])) };
}

/** The arguments with the form's values in place, and the changes in words. Throws what the form should show. */
export function corrected(given: Values, slots: Slot[], values: Values): { changed: Values; says: string } {
  const changed = structuredClone(given);
  const said: string[] = [];
  for (const [at, { path, label, value }] of slots.entries()) {
    const next = values[at];
    if (next === undefined) throw new Error(`${sentenceCase(label)} needs a value.`);
    if (next === value) continue;
    const parent = path.slice(0, -1).reduce((part, key) => part[key] as Values, changed);
    parent[path.at(-1) ?? ""] = typeof next === "string" ? next.toWellFormed() : next;
    said.push(`“${next}” instead of “${value}”`);
  }
  if (said.length === 0) throw new Error("Nothing has been changed yet.");
  return { changed, says: said.join(", ") };
}
