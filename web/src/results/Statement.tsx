import { useId, useState } from "preact/hooks";
import { useSession } from "../state/session";
import { Icon } from "../views/Icon";
import type { ArtifactCard, Query } from "../wire/generated";

const NAMES: Record<string, string> = {
  cypher: "Cypher query",
  python: "Python code",
  literature: "Search of the papers",
  sql: "SQL query",
  snakemake: "Snakemake run",
};
/** Another agent's query ran on a system of its own, so these cannot rerun it. */
const RUNNERS: Record<string, { agent: string; source: string }> = {
  cypher: { agent: "kg", source: "graph" },
  sql: { agent: "atlas", source: "atlas" },
};

function written(parameters: Query["parameters"]): string {
  const lines = Object.entries(parameters).map(
    ([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`,
  );
  return lines.length ? `{\n${lines.join(",\n")}\n}` : "";
}

export function Statement({ card, query }: { card: ArtifactCard; query: Query }) {
  const session = useSession();
  const [isEditing, setEditing] = useState(false);
  const language = query.language.toLowerCase();
  const runner = RUNNERS[language];
  // A script's parameters are the scaffolding that replays it in an export.
  const isScript = language === "python";
  const run = (text: string, parameters: Query["parameters"]) => {
    if (!runner) return;
    const isSame = text === query.text && written(parameters) === written(query.parameters);
    const given = { text: text.toWellFormed(), parameters, [runner.source]: card.source?.name };
    const call = { agent: runner.agent, tool: "rerun_query", arguments: given };
    session.send(`Run the query of ${card.label} ${isSame ? "again" : "with my changes"}`, { call });
  };
  return (
    <details class="statement">
      <summary>{NAMES[language] ?? `${query.language} query`}</summary>
      {isEditing ? (
        <Editor query={query} onRun={run} onClose={() => setEditing(false)} />
      ) : (
        <>
          <Copyable name={isScript ? "code" : "query"} text={query.text} />
          {!isScript && written(query.parameters) && <Copyable name="parameters" text={written(query.parameters)} />}
          {runner && [runner.agent, "results"].includes(card.agent) && (
            <div class="actions">
              <button type="button" onClick={() => setEditing(true)}>
                <Icon name="pencil" /> Edit and run
              </button>
              <button type="button" onClick={() => run(query.text, query.parameters)}>
                Run again
              </button>
              <span>You get the query’s own rows, before any statistics or merging.</span>
            </div>
          )}
        </>
      )}
    </details>
  );
}

interface EditorProps {
  query: Query;
  onRun(text: string, parameters: Query["parameters"]): void;
  onClose(): void;
}

/** It stays open after a run, so that a query that fails can be mended. */
function Editor({ query, onRun, onClose }: EditorProps) {
  const id = useId();
  const [text, setText] = useState(query.text);
  const [values, setValues] = useState(written(query.parameters));
  const [problem, setProblem] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    const parameters = parsed(values);
    const fault = text.trim()
      ? !parameters && 'The parameters must be a JSON object, such as {"age": 60}.'
      : "The query is empty.";
    setProblem(fault || "");
    if (!fault && parameters) onRun(text, parameters);
  };
  const field = (name: string, value: string, set: (value: string) => void) => (
    <>
      <label for={id + name}>{name}</label>
      <textarea
        id={id + name}
        rows={Math.min(value.split("\n").length + 1, 16)}
        spellcheck={false}
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
      />
    </>
  );
  return (
    <form class="editor" onSubmit={submit}>
      {field("Query", text, setText)}
      {written(query.parameters) && field("Parameters", values, setValues)}
      {problem && (
        <p class="failure" role="alert">
          {problem}
        </p>
      )}
      <div class="actions">
        <button type="submit" class="primary" title="Ctrl+Enter">
          Run
        </button>
        <button type="button" onClick={onClose}>
          Back
        </button>
      </div>
    </form>
  );
}

function parsed(text: string): Query["parameters"] | null {
  try {
    const value = JSON.parse(text.trim() || "{}");
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

export function Copyable({ name, text }: { name: string; text: string }) {
  const session = useSession();
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 2000);
  };
  return (
    <div class="copyable">
      <button type="button" class="plain" onClick={() => session.attempt(copy())}>
        <Icon name={copied ? "check" : "copy"} /> {copied ? "Copied" : `Copy ${name}`}
      </button>
      <pre>{text}</pre>
    </div>
  );
}
