import type { Request } from "../connection/outbox";
import type { Turn } from "../state/log";
import type { Cell } from "../text/format";
import type { ArtifactCard } from "../wire/generated";

const FIXED_COLUMNS = 7;

export interface Node {
  key: string;
  id: string;
  name: string;
  type: string;
}

export interface Edge {
  key: string;
  source: Node;
  target: Node;
  relationship: string;
  evidence: [string, Cell][];
  /** The label of the result that holds it. */
  from: string;
}

export function edgesOf({ columns, label }: Pick<ArtifactCard, "columns" | "label">, rows: Cell[][]): Edge[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const [source, target, relationship] = [nodeAt(row, 0), nodeAt(row, 4), String(row[3])];
    // Parallel edges stay apart, while an edge that two results both hold is drawn once.
    const triple = JSON.stringify([source.key, relationship, target.key]);
    const nth = seen.get(triple) ?? 0;
    seen.set(triple, nth + 1);
    const properties = columns.map((name, at): [string, Cell] => [name, row[at] ?? null]).slice(FIXED_COLUMNS);
    const evidence = properties.filter(([, value]) => value !== null);
    return { key: triple + nth, source, target, relationship, evidence, from: label };
  });
}

function nodeAt(row: Cell[], at: number): Node {
  const [id, type] = [String(row[at + 1] ?? row[at]), String(row[at + 2] ?? "")];
  return { key: JSON.stringify([type, id]), id, type, name: String(row[at] ?? id) };
}

/** One of each relationship in turn, so that the commonest does not crowd out the rest. */
export function interleaved(edges: Edge[]): Edge[] {
  const seen = new Map<string, number>();
  const ranked = edges.map((edge) => {
    const rank = seen.get(edge.relationship) ?? 0;
    seen.set(edge.relationship, rank + 1);
    return { edge, rank };
  });
  return ranked.sort((one, other) => one.rank - other.rank).map(({ edge }) => edge);
}

export const MOST_NODES = 300;
export const MOST_EDGES = 1000;

export class Picture {
  readonly nodes = new Map<string, Node>();
  readonly edges = new Map<string, Edge>();

  get isFull(): boolean {
    return this.nodes.size >= MOST_NODES - 1 || this.edges.size >= MOST_EDGES;
  }

  /** Adds edges in order while they bring at most this many new nodes, and any that joins two drawn nodes. */
  add(edges: Edge[], newNodes: number): void {
    const most = Math.min(this.nodes.size + newNodes, MOST_NODES);
    for (const edge of edges) {
      if (this.edges.size >= MOST_EDGES) return;
      const fresh = new Set([edge.source.key, edge.target.key].filter((key) => !this.nodes.has(key)));
      if (this.edges.has(edge.key) || this.nodes.size + fresh.size > most) continue;
      this.edges.set(edge.key, edge);
      for (const node of [edge.source, edge.target]) if (fresh.has(node.key)) this.nodes.set(node.key, node);
    }
  }

  drawnOf(edges: Edge[]): number {
    return edges.filter(({ key }) => this.edges.has(key)).length;
  }
}

/** Its answer appears in the picture that asked for it, so the thread should stay where it is. */
export const isExpansion = (frame: Request) => frame.type === "message" && frame.call?.tool === "neighbours";

/** The network and node whose neighbours this turn fetched, if it did. */
export function extended(turn: Turn): { network: string; node: string } | null {
  for (const item of turn.items) {
    if (item.card !== "reading" || item.call?.tool !== "neighbours" || !item.call.arguments.beside) continue;
    const { beside, label, node } = item.call.arguments;
    return { network: String(beside), node: JSON.stringify([label, node]) };
  }
  return null;
}
