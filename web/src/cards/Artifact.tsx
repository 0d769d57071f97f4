import { useState } from "preact/hooks";
import { extended } from "../results/edges";
import { Failed, Loading, useLoaded } from "../results/loading";
import { Statement } from "../results/Statement";
import type { Turn } from "../state/log";
import { useSession } from "../state/session";
import { counted, fileSize } from "../text/format";
import { Download } from "../views/Download";
import type { ArtifactCard, Source } from "../wire/generated";
import { Table } from "./Table";
import "../styles/results.css";

const SHOWN_IMAGES = ["image/png", "image/jpeg"];
const VIEWERS = {
  chart: { name: "Chart", load: () => import("../results/Chart") },
  subgraph: { name: "Network", load: () => import("../results/Network") },
};

type Viewer = (typeof VIEWERS)[keyof typeof VIEWERS];

export function Artifact({ card, turn }: { card: ArtifactCard; turn: Turn }) {
  const { api } = useSession();
  const viewer = (card.kind === "chart" || card.kind === "subgraph") && card.total > 0 ? VIEWERS[card.kind] : null;
  const network = viewer && extended(turn)?.network;
  // A side stays mounted once it has been seen, so that it keeps its filters or its layout.
  const [seen, setSeen] = useState<string[]>(network ? [] : [viewer?.name ?? "Rows"]);
  const side = seen.at(-1);
  const isFile = card.kind === "file";
  const title = card.title || card.file_name || "Result";
  return (
    <section class="card artifact" aria-label={`${card.label}: ${title}`}>
      <header>
        <span class="tag" title="Its name in this thread">
          {card.label}
        </span>
        <h3>{title}</h3>
        {isFile && <Download label="Download" link={() => api.downloadLink(card.id)} />}
        {viewer && (
          <span class="sides">
            {[viewer.name, "Rows"].map((name) => (
              <button
                key={name}
                type="button"
                aria-pressed={side === name}
                onClick={() => setSeen([...seen.filter((other) => other !== name), name])}
              >
                {name}
              </button>
            ))}
          </span>
        )}
      </header>
      {network && !side && (
        <p class="ranking">
          {counted(card.total, "edge")}, for the network in {network}
        </p>
      )}
      {viewer && seen.includes(viewer.name) && (
        <div hidden={side !== viewer.name}>
          <Lazy viewer={viewer} card={card} />
        </div>
      )}
      {!isFile && seen.includes("Rows") && (
        <div hidden={side !== "Rows"}>
          <Table card={card} />
        </div>
      )}
      {SHOWN_IMAGES.includes(card.media_type ?? "") && <Picture id={card.id} title={title} />}
      {(card.query || card.source || isFile) && (
        <footer>
          {card.query && <Statement card={card} query={card.query} />}
          {isFile && <p>{[card.file_name, card.size !== null && fileSize(card.size)].filter(Boolean).join(" · ")}</p>}
          {card.source && <Origin source={card.source} />}
        </footer>
      )}
    </section>
  );
}

function Lazy({ viewer, card }: { viewer: Viewer; card: ArtifactCard }) {
  const { value: loaded, problem } = useLoaded(viewer.load, [viewer]);
  if (loaded) return <loaded.default card={card} />;
  // A browser remembers a failed import until the page is reloaded, and an upgrade renames the file.
  if (problem)
    return <Failed text="The viewer could not be loaded. The data is under Rows." retry={() => location.reload()} />;
  return <Loading text={`Drawing the ${viewer.name.toLowerCase()}`} />;
}

function Picture({ id, title }: { id: string; title: string }) {
  const { api } = useSession();
  const { value, problem, retry } = useLoaded(() => api.downloadLink(id), [id]);
  const [isBroken, setBroken] = useState(false);
  if (problem) return <Failed text={`The image cannot be shown. ${problem}`} retry={retry} />;
  if (isBroken) return <Failed text="The image cannot be shown. Try downloading it." />;
  return <div class="picture">{value && <img src={value.url} alt={title} onError={() => setBroken(true)} />}</div>;
}

function Origin({ source: { name, version, credit, licence } }: { source: Source }) {
  const parts = [name, version && `version ${version}`, credit, licence && `Licence: ${licence}`];
  return <p>Source: {parts.filter(Boolean).join(" · ")}</p>;
}
