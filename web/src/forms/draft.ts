import type { Shape } from "./shape";

/** A value as it is being typed: text at every leaf, and for a choice its option's position. */
export type Draft = string | Draft[] | { [name: string]: Draft };
export type Values = Record<string, unknown>;

export function toDraft(shape: Shape, value: unknown): Draft {
  if (shape.kind === "list") return Array.isArray(value) ? value.map((item) => toDraft(shape.item, item)) : [];
  if (shape.kind === "choices") {
    const given = Array.isArray(value) ? value : [];
    return given.flatMap((item) => (shape.options.includes(item) ? `${shape.options.indexOf(item)}` : []));
  }
  if (shape.kind === "group") {
    const given = (value ?? {}) as Values;
    const start = (name: string, fallback: unknown) => (name in given || value == null ? given[name] : fallback);
    return Object.fromEntries(shape.fields.map((f) => [f.name, toDraft(f.shape, start(f.name, f.fallback))]));
  }
  if (value == null) return "";
  if (shape.kind === "choice") return shape.options.includes(value) ? `${shape.options.indexOf(value)}` : "";
  if (shape.kind === "json")
    return typeof value === "string" && loosely(value) === value ? value : JSON.stringify(value);
  return String(value);
}

/** Undefined when nothing is filled in. Throws an error that names the field that is wrong. */
export function fromDraft(shape: Shape, draft: Draft, label = ""): unknown {
  if (shape.kind === "list") {
    return (draft as Draft[]).map((item) => fromDraft(shape.item, item, label)).filter((item) => item !== undefined);
  }
  if (shape.kind === "choices") return (draft as string[]).map((at) => shape.options[Number(at)]);
  if (shape.kind === "group") {
    if (label && isBlank(draft)) return undefined;
    const entries = shape.fields.map((field) => {
      const value = fromDraft(field.shape, (draft as Record<string, Draft>)[field.name] ?? "", field.label);
      const isEmpty = value === undefined || (field.shape.kind === "choices" && (value as unknown[]).length === 0);
      if (isEmpty && field.required) throw new Error(`${field.label} is needed.`);
      return [field.name, value];
    });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const text = draft as string;
  if (!text.trim()) return undefined;
  if (shape.kind === "choice") return shape.options[Number(text)];
  if (shape.kind === "text") return text;
  if (shape.kind === "json") return loosely(text);
  if (!Number.isFinite(Number(text))) throw new Error(`${label} must be a number.`);
  if (shape.kind === "integer" && !Number.isInteger(Number(text))) throw new Error(`${label} must be a whole number.`);
  return Number(text);
}

/** Only what was edited. A field that was emptied becomes null. */
export function edits(shape: Shape, before: Values, after: Values): Values {
  const untouched = fromDraft(shape, toDraft(shape, before)) as Values;
  const names = Object.keys(before).filter((name) => JSON.stringify(untouched[name]) !== JSON.stringify(after[name]));
  return Object.fromEntries(names.map((name) => [name, after[name] ?? null]));
}

/** The server lays what is sent over the start, so a field that was emptied has to be sent: as its default, or null. */
export function withEmptied(shape: Shape, before: Values, after: Values): Values {
  const emptied =
    shape.kind === "group" ? shape.fields.filter(({ name }) => (before[name] ?? "") !== "" && !(name in after)) : [];
  return { ...Object.fromEntries(emptied.map(({ name, fallback }) => [name, fallback ?? null])), ...after };
}

function isBlank(draft: Draft): boolean {
  return typeof draft === "string" ? !draft.trim() : Object.values(draft).every(isBlank);
}

function loosely(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
