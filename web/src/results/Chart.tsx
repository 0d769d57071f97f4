import { useEffect, useRef, useState } from "preact/hooks";
import type { TooltipHandler } from "vega";
import { messageOf } from "../connection/api";
import { useSession } from "../state/session";
import { count, counted } from "../text/format";
import { Icon } from "../views/Icon";
import type { ArtifactCard } from "../wire/generated";
import { PALETTES, saveFile, usePalette, useWidth } from "./appearance";
import { draw, toVega } from "./drawing";
import { Failed, Loading, useLoaded } from "./loading";
import { readRows } from "./requests";

const MOST_ROWS = 100_000;
// Beyond this, an element for each mark makes the page slow.
const MOST_SVG_ROWS = 3000;
const SAVED_PIXELS = 720;
const PNG_SCALE = 3;
// Vega-Lite does not check its input, so it fails with a message about its own code.
const INVALID = "Its specification is not valid Vega-Lite.";

interface Tip {
  x: number;
  y: number;
  lines: string[];
}

export default function Chart({ card }: { card: ArtifactCard }) {
  const session = useSession();
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLDivElement>(null);
  const [palette, width] = [usePalette(), useWidth(frame)];
  const [state, setState] = useState<"drawing" | "drawn" | Error>("drawing");
  const [tip, setTip] = useState<Tip | null>(null);
  const spec = card.spec ?? {};
  const loaded = useLoaded(async () => {
    if (card.total > MOST_ROWS) throw new Error(`It has ${count(card.total)} rows; the limit is ${count(MOST_ROWS)}.`);
    const { rows } = card.rows.length === card.total ? card : await readRows(session.api, card.id, 0, card.total);
    return rows.map((row) => Object.fromEntries(card.columns.map((name, at) => [name, row[at]])));
  }, [card.id]);
  const records = loaded.value;

  useEffect(() => {
    if (!records || !width) return;
    let isCurrent = true;
    const tooltip: TooltipHandler = (_handler, event, _item, value) => {
      const box = frame.current?.getBoundingClientRect();
      if (!box || value == null || value === "") return setTip(null);
      const lines = typeof value === "object" ? Object.entries(value).map((pair) => pair.join(": ")) : [`${value}`];
      setTip({ x: event.clientX - box.left, y: event.clientY - box.top, lines });
    };
    const container = document.createElement("div");
    const renderer = records.length > MOST_SVG_ROWS ? "canvas" : "svg";
    const drawn = (async () =>
      draw(toVega(spec, palette, width), records, { container, renderer, tooltip, hover: true }))();
    drawn.then(
      () => {
        if (!isCurrent) return;
        canvas.current?.replaceChildren(container);
        setState("drawn");
      },
      (error) => isCurrent && setState(new Error(error instanceof TypeError ? INVALID : messageOf(error))),
    );
    return () => {
      isCurrent = false;
      drawn.then((view) => view.finalize()).catch(() => {});
    };
  }, [records, palette, width]);

  // A figure for a paper is light, and of one size, whatever the screen.
  const save = async (format: "svg" | "png") => {
    const view = await draw(toVega(spec, PALETTES.light, SAVED_PIXELS), records ?? []);
    const content =
      format === "svg"
        ? new Blob([await view.toSVG()], { type: "image/svg+xml" })
        : await view.toCanvas(PNG_SCALE).then((made) => new Promise<Blob | null>((done) => made.toBlob(done)));
    view.finalize();
    if (!content) throw new Error("The chart is too large for a PNG. Save it as SVG.");
    saveFile(`${card.title.slice(0, 80)}.${format}`, content);
  };

  return (
    <>
      {loaded.problem && <Failed text={`The chart cannot be drawn. ${loaded.problem}`} retry={loaded.retry} />}
      {state instanceof Error && <Failed text={`The chart cannot be drawn. ${state.message}`} />}
      {state === "drawing" && !loaded.problem && <Loading text="Drawing the chart" />}
      <div class="chart" ref={frame} onPointerLeave={() => setTip(null)}>
        <div ref={canvas} role="img" aria-label={String(spec.description ?? card.title)} hidden={state !== "drawn"} />
        {tip && (
          <p
            class="tip verbatim"
            data-side={tip.x > width / 2 ? "left" : "right"}
            style={{ left: `${tip.x}px`, top: `${tip.y}px` }}
          >
            {tip.lines.join("\n")}
          </p>
        )}
      </div>
      {state === "drawn" && (
        <div class="pager">
          <span class="extent">Drawn from {counted(card.total, "row")}</span>
          <span class="saves">
            {(["svg", "png"] as const).map((format) => (
              <button
                key={format}
                type="button"
                class="plain"
                aria-label={`Save as ${format.toUpperCase()}`}
                onClick={() => session.attempt(save(format))}
              >
                <Icon name="download" /> {format.toUpperCase()}
              </button>
            ))}
          </span>
        </div>
      )}
    </>
  );
}
