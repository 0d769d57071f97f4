import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { useLoaded } from "../results/loading";
import type { Catalogue, Connected, Offered } from "../wire/generated";
import { useSession } from "./session";

const WAITS_MS = [300, 600, 1000, 2000, 3000, 5000, 8000, 10_000, 10_000, 10_000, 10_000];

export const KINDS = {
  graph: { title: "Knowledge graphs", agent: "kg" },
  atlas: { title: "Atlases", agent: "atlas" },
  pipeline: { title: "Pipelines", agent: "pipeline" },
  dataset: { title: "Data sets", agent: "pipeline" },
  agent: { title: "Other agents", agent: "" },
};

export const isBuiltIn = (agent: string) => ["kg", "atlas", "pipeline", "results"].includes(agent);

export type Kind = keyof typeof KINDS;

/** One thing to ask about. */
export interface Entry {
  kind: Kind;
  name: string;
  description: string;
  questions: string[];
  source?: Connected;
  offers?: Offered[];
}

/** What the browser dialog shows, or null while it is shut. */
export const browsing = signal<Pick<Entry, "kind" | "name"> | "first" | "runs" | null>(null);

export function entriesOf({ sources, agents }: Catalogue): Entry[] {
  const offersOf = (agent: string) => agents?.find(({ name }) => name === agent)?.offers ?? [];
  const connected = (kind: Kind) =>
    sources
      .filter((source) => source.kind === kind)
      .map((source): Entry => {
        const offer = offersOf(KINDS[kind].agent).findLast(({ name }) => name === source.name);
        return { kind, name: source.name, description: source.title, questions: [], ...offer, source };
      });
  const datasets = connected("dataset");
  const pipelines = offersOf("pipeline")
    .filter(({ name }) => !datasets.some((data) => data.name === name))
    .map((offer): Entry => ({ kind: "pipeline", ...offer }));
  const others = (agents ?? [])
    .filter(({ name, offers }) => offers.length > 0 && !isBuiltIn(name))
    .map(({ name, description, offers }): Entry => {
      return { kind: "agent", name, description, offers, questions: offers.flatMap(({ questions }) => questions) };
    });
  return [...connected("graph"), ...connected("atlas"), ...pipelines, ...datasets, ...others];
}

/** Asks again until a worker has brought the catalogue up to date, or has taken a minute. */
export function useCatalogue() {
  const { api } = useSession();
  const [round, setRound] = useState(0);
  const { value, problem, retry } = useLoaded(() => api.call<Catalogue>(["catalogue"]), [round]);
  useEffect(() => {
    if (!value || value.fresh || round >= WAITS_MS.length) return;
    const timer = setTimeout(() => setRound(round + 1), WAITS_MS[round]);
    return () => clearTimeout(timer);
  }, [value]);
  if (value && !value.agents && round >= WAITS_MS.length) {
    return { value, problem: "No worker has answered.", retry: () => setRound(0) };
  }
  return { value, problem, retry };
}
