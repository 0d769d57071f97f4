import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSession } from "../state/session";
import { type Cell, count, counted } from "../text/format";
import { Icon } from "../views/Icon";
import type { ArtifactCard } from "../wire/generated";
import { usePalette } from "./appearance";
import { Canvas } from "./Canvas";
import { type Edge, edgesOf, extended, interleaved, MOST_EDGES, MOST_NODES, type Node, Picture } from "./edges";
import { namespaceOf } from "./identifiers";
import { Failed, Loading, useLoaded } from "./loading";
import { readRows } from "./requests";
import { Value } from "./Value";

const MOST_READ = 5000;
const FIRST_NODES = 30;
const NODES_AT_A_TIME = 15;

export default function Network({ card }: { card: ArtifactCard }) {
  const session = useSession();
  const palette = usePalette();
  const [chosen, setChosen] = useState<string | null>(null);
  const [more, setMore] = useState<Record<string, number>>({});
  const turns = session.follower.value?.log.turns.value ?? [];

  // Neighbours are results of the thread like any other, so they are still there after a reload.
  const additions = turns.flatMap((turn) => {
    const { network, node } = extended(turn) ?? {};
    const result = turn.items.find((item) => item.card === "artifact");
    return network === card.label && result ? [{ node, card: result }] : [];
  });
  const cards = [card, ...additions.map((addition) => addition.card)];
  const read = useRef(new Map<string, Edge[]>());
  const loaded = useLoaded(async () => {
    for (const each of cards.filter(({ id }) => !read.current.has(id))) {
      const { rows } = each.rows.length === each.total ? each : await readRows(session.api, each.id, 0, MOST_READ);
      read.current.set(each.id, each === card ? edgesOf(each, rows) : interleaved(edgesOf(each, rows)));
    }
    return new Map(read.current);
  }, [cards.length]);
  const layers = loaded.value;
  const picture = useMemo(() => {
    const made = new Picture();
    for (const [id, edges] of layers ?? []) {
      made.add(edges, (id === card.id ? FIRST_NODES : NODES_AT_A_TIME) + (more[id] ?? 0));
    }
    return made;
  }, [layers, more, card.id]);
  const colours = useMemo(() => {
    const types = [...new Set([...picture.nodes.values()].map(({ type }) => type))];
    return new Map(types.map((type, at) => [type, palette.series[at] ?? palette.quiet]));
  }, [picture, palette]);

  const failure = loaded.problem && (
    <Failed text={`The edges could not be loaded. ${loaded.problem}`} retry={loaded.retry} />
  );
  if (!layers) return failure || <Loading text="Drawing the network" />;

  const extent = ({ id, total }: ArtifactCard, aside = "") => {
    const edges = layers.get(id) ?? [];
    const drawn = picture.drawnOf(edges);
    const add = () => setMore({ ...more, [id]: (more[id] ?? 0) + 2 * NODES_AT_A_TIME });
    return (
      <>
        {count(drawn)} of {counted(total, "edge")} drawn{aside}.{" "}
        {drawn < edges.length && !picture.isFull && (
          <button type="button" class="link" onClick={add}>
            Draw more
          </button>
        )}
      </>
    );
  };
  const node = picture.nodes.get(chosen ?? "");
  const edge = picture.edges.get(chosen ?? "");
  const addition = additions.find((each) => each.node === chosen)?.card;
  const added = picture.edges.size - picture.drawnOf(layers.get(card.id) ?? []);
  return (
    <>
      <div class="toolbar legend">
        {[...colours].map(([type, colour]) => (
          <span key={type}>
            <i style={{ background: colour }} /> {type}
          </span>
        ))}
        <select
          aria-label="Node"
          value={node?.key ?? ""}
          onChange={(event) => setChosen(event.currentTarget.value || null)}
        >
          <option value="">Choose a node</option>
          {[...picture.nodes.values()]
            .sort((one, other) => one.name.localeCompare(other.name))
            .map(({ key, name, type }) => (
              <option key={key} value={key}>
                {name} ({type})
              </option>
            ))}
        </select>
      </div>
      <Canvas {...{ picture, palette, colours, chosen }} onChoose={setChosen} />
      {failure}
      {node && (
        <section class="inspector" aria-label="Chosen node">
          <p>
            <b>{node.name}</b> <span class="quiet">{node.type}</span> <Value cell={node.id} />
          </p>
          {addition ? (
            <p class="quiet">
              Its neighbours are in {addition.label}: {extent(addition)}
            </p>
          ) : (
            card.agent === "kg" && <Expand card={card} node={node} isFull={picture.isFull} />
          )}
          <ul>
            {[...picture.edges.values()]
              .filter(({ source, target }) => source.key === node.key || target.key === node.key)
              .map((each) => (
                <li key={each.key}>
                  <button type="button" class="link" onClick={() => setChosen(each.key)}>
                    {each.source.name} → {each.relationship} → {each.target.name}
                  </button>
                </li>
              ))}
          </ul>
        </section>
      )}
      {edge && <Evidence edge={edge} />}
      <div class="pager">
        <span class="extent">{extent(card, added > 0 ? `, and ${count(added)} more to neighbours` : "")}</span>
        <span>
          {picture.isFull
            ? `A picture holds at most ${MOST_NODES} nodes and ${count(MOST_EDGES)} edges. Rows has them all.`
            : !chosen && "Click a node for its neighbours, or an edge for its evidence"}
        </span>
      </div>
    </>
  );
}

function Expand({ card, node, isFull }: { card: ArtifactCard; node: Node; isFull: boolean }) {
  const session = useSession();
  const text = `Add the neighbours of ${node.name} to ${card.label}`;
  const turn = session.follower.value?.log.turns.value.findLast(({ question }) => question === text);
  const isSending = session.unlogged.some((frame) => frame.type === "message" && frame.text === text);
  const isBusy = isSending || (turn !== undefined && turn.phase !== "ended");
  const problem = !isBusy && turn?.items.find((item) => item.card === "problem");
  const given = { node: node.id, label: node.type, beside: card.label, graph: card.source?.name };
  const expand = () => session.send(text, { call: { agent: "kg", tool: "neighbours", arguments: given } });
  return (
    <p>
      <button type="button" disabled={isBusy || isFull} onClick={expand}>
        <Icon name={isBusy ? "arc" : "plus"} /> Expand neighbours
      </button>{" "}
      {problem && (
        <span class="failure" role="alert">
          {problem.message}
        </span>
      )}
    </p>
  );
}

function Evidence({ edge }: { edge: Edge }) {
  const heading = useRef<HTMLElement>(null);
  // The button that led here has gone, and would take the focus with it.
  useEffect(() => heading.current?.focus({ preventScroll: true }), [edge.key]);
  return (
    <section class="inspector" aria-label="Chosen edge" tabIndex={-1} ref={heading}>
      <p>
        <b>{edge.source.name}</b> → {edge.relationship} → <b>{edge.target.name}</b>{" "}
        <span class="quiet">in {edge.from}</span>
      </p>
      {edge.evidence.length === 0 && <p class="quiet">The result holds no properties of this edge.</p>}
      {edge.evidence.length > 0 && (
        <dl>
          {edge.evidence.map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                {Array.from(itemsOf(value).entries(), ([at, item]) => (
                  <span key={at}>
                    {at > 0 && ", "}
                    <Value cell={item} namespace={namespaceOf({ entities: [] }, name)} exact />
                  </span>
                ))}
              </dd>
            </div>
          ))}
        </dl>
      )}
    </section>
  );
}

/** A list travels as its JSON. */
function itemsOf(value: Cell): Cell[] {
  try {
    const list: unknown = JSON.parse(String(value));
    return Array.isArray(list) && list.every((item) => typeof item !== "object") ? list : [value];
  } catch {
    return [value];
  }
}
