import { expect, test } from "vitest";
import { edits, fromDraft, toDraft, type Values, withEmptied } from "./draft";
import { fromSchema, fromValue } from "./shape";

const shape = fromSchema({
  $defs: { Filter: { properties: { column: { type: "string" }, value: {} }, required: ["column"] } },
  properties: {
    table: { enum: ["lung", "gbsg2"] },
    top: { anyOf: [{ type: "integer" }, { type: "null" }], default: null },
    paired: { type: "boolean", default: false },
    filters: { type: "array", items: { $ref: "#/$defs/Filter" } },
  },
  required: ["table"],
});
const filled = (start: Values, typed = {}) => fromDraft(shape, { ...(toDraft(shape, start) as object), ...typed });

test("a form gives back its start, with defaults and with each type kept", () => {
  const start = { table: "gbsg2", top: 0, filters: [50, "50", "II", [1, 2]].map((value) => ({ column: "c", value })) };
  expect(filled(start)).toEqual({ ...start, paired: false });
});

test("a field that was emptied does not fall back to the form's start", () => {
  const start = { table: "lung", top: 0, paired: true };
  const after = filled(start, { top: "", paired: "" }) as Values;
  expect({ ...start, ...withEmptied(shape, start, after) }).toMatchObject({ top: null, paired: false });
});

test("a wrong or missing value is refused by its field's name", () => {
  expect(() => filled({})).toThrow("Table is needed.");
  expect(() => filled({ table: "lung" }, { top: "1,5" })).toThrow("Top must be a number.");
  expect(() => filled({ table: "lung" }, { top: "1.5" })).toThrow("Top must be a whole number.");
});

test("a field is labelled by its title, and several choices keep their order", () => {
  const by = { title: "Grouped by", type: "array", items: { enum: ["age", "sex"] } };
  const titled = fromSchema({ properties: { by }, required: ["by"] });
  expect(fromDraft(titled, toDraft(titled, { by: ["sex", "age"] }))).toEqual({ by: ["sex", "age"] });
  expect(() => fromDraft(titled, toDraft(titled, {}))).toThrow("Grouped by is needed.");
});

test("a schema that refers to itself still makes a form", () => {
  const endless = fromSchema({ $ref: "#/$defs/A", $defs: { A: { properties: { next: { $ref: "#/$defs/A" } } } } });
  expect(fromDraft(endless, toDraft(endless, {}))).toEqual({});
});

test("only edited parameters are sent, and an emptied one as null", () => {
  const before = { level: "007", alpha: 0.05, adjust: ["cell"], note: "x", blank: "", seed: null };
  const inferred = fromValue(before);
  const after = fromDraft(inferred, { ...(toDraft(inferred, before) as object), alpha: "1e-2", adjust: [], note: "" });
  expect(edits(inferred, before, after as Values)).toEqual({ alpha: 0.01, adjust: [], note: null });
});
