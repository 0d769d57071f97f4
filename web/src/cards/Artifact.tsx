import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../connection/api";
import { useSession } from "../state/session";
import { fileSize } from "../text/format";
import { Download } from "../views/Download";
import { Icon } from "../views/Icon";
import type { ArtifactCard, Query, Source } from "../wire/generated";
import { Table } from "./Table";

const SHOWN_IMAGES = ["image/png", "image/jpeg"];
const STATEMENTS: Record<string, string> = { cypher: "Cypher query", sql: "SQL query", snakemake: "Snakemake run" };

export function Artifact({ card }: { card: ArtifactCard }) {
  const { api } = useSession();
  const isTable = card.kind === "table";
  const title = card.title || card.file_name || "Result";
  return (
    <section class="card artifact" aria-label={`${card.label}: ${title}`}>
      <header>
        <span class="tag" title="Its name in this thread">
          {card.label}
        </span>
        <h3>{title}</h3>
        <Download label={isTable ? "Download CSV" : "Download"} link={() => api.downloadLink(card.id)} />
      </header>
      {isTable && <Table card={card} />}
      {SHOWN_IMAGES.includes(card.media_type ?? "") && <Picture id={card.id} title={title} />}
      {(card.query || card.source || !isTable) && (
        <footer>
          {card.query && <Statement query={card.query} />}
          {!isTable && <p>{[card.file_name, card.size !== null && fileSize(card.size)].filter(Boolean).join(" · ")}</p>}
          {card.source && <Origin source={card.source} />}
        </footer>
      )}
    </section>
  );
}

function Picture({ id, title }: { id: string; title: string }) {
  const { api, link } = useSession();
  const [url, setUrl] = useState("");
  const [problem, setProblem] = useState("");
  const isOnline = link.state.value === "open";
  useEffect(() => {
    if (url || !isOnline) return;
    setProblem("");
    api.downloadLink(id).then(
      (signed) => setUrl(signed.url),
      (error) => setProblem(messageOf(error)),
    );
  }, [api, id, url, isOnline]);
  if (problem) return <p class="failure inset">The image cannot be shown. {problem}</p>;
  return (
    <div class="picture">{url && <img src={url} alt={title} onError={() => setProblem("Try downloading it.")} />}</div>
  );
}

function Statement({ query }: { query: Query }) {
  const parameters = Object.entries(query.parameters).map(
    ([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`,
  );
  return (
    <details>
      <summary>{STATEMENTS[query.language.toLowerCase()] ?? `${query.language} query`}</summary>
      <Copyable name="query" text={query.text} />
      {parameters.length > 0 && <Copyable name="parameters" text={`{\n${parameters.join(",\n")}\n}`} />}
    </details>
  );
}

function Copyable({ name, text }: { name: string; text: string }) {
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

function Origin({ source: { name, version, credit, licence } }: { source: Source }) {
  const parts = [name, version && `version ${version}`, credit, licence && `Licence: ${licence}`];
  return <p>Source: {parts.filter(Boolean).join(" · ")}</p>;
}
