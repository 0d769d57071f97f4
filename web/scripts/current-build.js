// Fails if the committed page is not what the source builds, or if its first load has outgrown its budget.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { build, resolveConfig } from "vite";

const BUDGET_BYTES = 200_000;

function read(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((file) => join(file.parentPath, file.name));
  return new Map(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

const scratch = "node_modules/.cache/page";
await build({ logLevel: "warn", build: { outDir: scratch } });
const fresh = read(scratch);
const committed = read((await resolveConfig({}, "build")).build.outDir);

const names = new Set([...fresh.keys(), ...committed.keys()]);
const stale = [...names].filter((name) => !(committed.has(name) && fresh.get(name)?.equals(committed.get(name))));
if (stale.length > 0) {
  console.error(`The committed page is stale (${stale.join(", ")}). Run \`npm run build\`.`);
  process.exit(1);
}

// Vite names in index.html all that the entry imports at once. The other chunks load on demand.
const html = fresh.get("index.html").toString();
const first = [...fresh].filter(([name]) => name === "index.html" || html.includes(name));
const size = first.reduce((sum, [, bytes]) => sum + gzipSync(bytes).length, 0);
console.log(`The page is current. Its first load is ${size} bytes compressed, of ${BUDGET_BYTES} allowed.`);
process.exit(size > BUDGET_BYTES ? 1 : 0);
