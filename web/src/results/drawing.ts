import { type Loader, mergeConfig, parse, type Spec, View, type ViewOptions } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { type Config, compile, type TopLevelSpec } from "vega-lite";
import type { Palette } from "./appearance";

type Json = Record<string, unknown>;

const NARROW_PIXELS = 480;
const refuse = () => Promise.reject(new Error("A chart may not load anything."));
const NO_LOADER: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

function theme({ ink, quiet, line, edge, series }: Palette, isNarrow: boolean): Config {
  const labels = {
    labelColor: quiet,
    titleColor: ink,
    labelFontSize: 11,
    titleFontSize: 12,
    titleFontWeight: 500,
  } as const;
  return {
    font: 'system-ui, "Segoe UI", Roboto, "Liberation Sans", Arial, sans-serif',
    view: { stroke: null },
    axis: { ...labels, gridColor: line, domainColor: edge, tickColor: edge, ...(isNarrow && { labelLimit: 110 }) },
    legend: { ...labels, ...(isNarrow && { orient: "bottom", columns: 2, labelLimit: 120 }) },
    header: labels,
    title: { color: ink, subtitleColor: quiet },
    mark: { color: series[0] },
    text: { color: ink },
    rule: { color: quiet },
    range: { category: series },
  };
}

/** Refuses what would load something, and drops what would reach outside the chart. */
export function confine(node: unknown): void {
  if (typeof node !== "object" || node === null) return;
  const part = node as Json;
  if (part.type === "image" || "url" in part)
    throw new Error("It asks for outside data or images, which are never loaded.");
  delete part.href;
  delete part.element;
  for (const [key, inner] of Object.entries(part)) if (key !== "values") confine(inner);
}

export function toVega(given: Json, palette: Palette, width: number): Spec {
  const spec = structuredClone(given);
  const isSingle =
    ("mark" in spec || "layer" in spec) &&
    !["row", "column", "facet"].some((key) => key in ((spec.encoding ?? {}) as Json));
  if (isSingle) Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  const config = mergeConfig(theme(palette, width < NARROW_PIXELS) as never, (spec.config ?? {}) as never);
  const lite = { ...spec, config, background: palette.paper, datasets: { ...(spec.datasets as Json), rows: [] } };
  const vega = compile(lite as unknown as TopLevelSpec).spec;
  confine(vega);
  const events = { bind: "container", selector: false, timer: false } as const;
  return { ...vega, config: { ...vega.config, events } };
}

/** Expressions are interpreted, since the content security policy forbids making code from text. */
export async function draw(spec: Spec, records: Json[], options: ViewOptions = {}): Promise<View> {
  // Vega marks the records that it is given, so each view has its own.
  const data = spec.data?.map((set) =>
    set.name === "rows" ? { ...set, values: records.map((r) => ({ ...r })) } : set,
  );
  const faults: unknown[] = [];
  const runtime = parse({ ...spec, data }, undefined, { ast: true });
  const view = new View(runtime, { renderer: "none", ...options, expr: expressionInterpreter, loader: NO_LOADER });
  // Vega would log a fault and leave half a chart.
  Object.assign(view, { error: (fault: unknown) => faults.push(fault) });
  await view.runAsync();
  if (faults.length === 0) return view;
  view.finalize();
  throw faults[0];
}
