// Reads a JSON list of queries, and writes the errors that Neo4j's own checker finds in each.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { lintCypherQuery, isNotParamError } = createRequire(import.meta.url)("@neo4j-cypher/language-support");
const ERROR = 1;

const errors = (query) =>
  lintCypherQuery(query, { defaultLanguage: "CYPHER 5" })
    .diagnostics.filter((found) => found.severity === ERROR && isNotParamError(found))
    .map((found) => found.message);

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(errors)));
