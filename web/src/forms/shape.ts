import { sentenceCase } from "../text/format";

/** What a form can edit. "json" is for whatever has no better control. */
export type Shape =
  | { kind: "text" | "number" | "integer" | "json" }
  | { kind: "choice"; options: unknown[] }
  | { kind: "choices"; options: unknown[] }
  | { kind: "list"; item: Shape }
  | Group;

export interface Group {
  kind: "group";
  fields: Field[];
}

export interface Field {
  name: string;
  label: string;
  shape: Shape;
  required: boolean;
  help?: string;
  fallback?: unknown;
}

interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  anyOf?: Schema[];
  enum?: unknown[];
  const?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  title?: string;
  description?: string;
  default?: unknown;
}

// Bounds a schema that refers to itself.
const DEEPEST = 8;
const YES_OR_NO: Shape = { kind: "choice", options: [true, false] };

export function fromSchema(schema: Schema, root: Schema = schema, depth = 0): Shape {
  const deeper = (inner: Schema = {}) => fromSchema(inner, root, depth + 1);
  if (depth > DEEPEST) return { kind: "json" };
  if (schema.$ref) return deeper(root.$defs?.[schema.$ref.replace("#/$defs/", "")]);
  if (schema.enum) return { kind: "choice", options: schema.enum.filter((option) => option !== null) };
  if ("const" in schema) return { kind: "choice", options: [schema.const] };
  const ways = schema.anyOf ?? (Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : null);
  if (ways) {
    const present = ways.filter(({ type }) => type !== "null");
    return present.length === 1 ? deeper(present[0]) : { kind: "json" };
  }
  if (schema.type === "string") return { kind: "text" };
  if (schema.type === "number" || schema.type === "integer") return { kind: schema.type };
  if (schema.type === "boolean") return YES_OR_NO;
  if (schema.type === "array") {
    const item = deeper(schema.items);
    return item.kind === "choice" && item !== YES_OR_NO ? { ...item, kind: "choices" } : { kind: "list", item };
  }
  if (!schema.properties) return { kind: "json" };
  const fields = Object.entries(schema.properties).map(([name, property]) => ({
    name,
    label: property.title ?? sentenceCase(name),
    shape: deeper(property),
    required: schema.required?.includes(name) ?? false,
    help: property.description,
    fallback: property.default,
  }));
  return { kind: "group", fields };
}

/** For parameters that come with no schema. */
export function fromValue(value: unknown): Shape {
  if (typeof value === "string") return { kind: "text" };
  if (typeof value === "number") return { kind: "number" };
  if (typeof value === "boolean") return YES_OR_NO;
  if (Array.isArray(value)) {
    const alike = new Set(value.map((item) => JSON.stringify(fromValue(item)))).size === 1;
    return { kind: "list", item: alike ? fromValue(value[0]) : { kind: "json" } };
  }
  const entries = Object.entries(value ?? {});
  if (entries.length === 0) return { kind: "json" };
  const fields = entries.map(([name, inner]) => ({
    name,
    label: sentenceCase(name),
    shape: fromValue(inner),
    required: false,
  }));
  return { kind: "group", fields };
}
