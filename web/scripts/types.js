// Writes src/wire/generated.ts from the Python models or, with --check, fails if it is stale.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const target = "src/wire/generated.ts";
const python = process.env.PYTHON ?? "../.venv/bin/python";
const { schema, limits } = JSON.parse(execFileSync(python, ["scripts/schema.py"], { encoding: "utf8" }));

// A reference with siblings would be copied under a numbered name.
const tidy = (_key, node) => (node?.$ref ? { $ref: node.$ref } : node);
const types = await compile(JSON.parse(JSON.stringify(schema), tidy), "Wire", {
  additionalProperties: false,
  ignoreMinAndMaxItems: true,
  bannerComment: "// Generated from benchside.platform.protocol by `npm run types`. Do not edit.",
});
const constants = Object.entries(limits).map(([name, value]) => `export const ${name} = ${value};\n`);
const text = `${types}\n${constants.join("")}`;

if (!process.argv.includes("--check")) {
  writeFileSync(target, text);
} else if (readFileSync(target, "utf8") !== text) {
  console.error(`${target} no longer matches the Python models. Run \`npm run types\`.`);
  process.exit(1);
}
