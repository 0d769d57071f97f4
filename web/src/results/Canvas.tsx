import cytoscape, { type Core, type StylesheetJson } from "cytoscape";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../views/Icon";
import { type Palette, useWidth } from "./appearance";
import type { Picture } from "./edges";
import { spread, turned } from "./spread";

const MARGIN_PIXELS = 28;
const MOST_LABELLED_EDGES = 12;
const LARGEST_FITTED_ZOOM = 1.15;
const GOLDEN_ANGLE = 2.39996;

// Cytoscape adds an inline style sheet, which the content security policy refuses, unless this id is taken.
document.head.append(Object.assign(document.createElement("template"), { id: "__________cytoscape_stylesheet" }));

interface CanvasProps {
  picture: Picture;
  palette: Palette;
  colours: Map<string, string>;
  chosen: string | null;
  onChoose(key: string | null): void;
}

export function Canvas({ picture, palette, colours, chosen, onChoose }: CanvasProps) {
  const box = useRef<HTMLDivElement>(null);
  const core = useRef<Core | null>(null);
  const width = useWidth(box);

  useEffect(() => {
    const cy = cytoscape({ container: box.current, minZoom: 0.1, maxZoom: 3, autounselectify: true });
    // The wheel scrolls the thread until the picture has been clicked.
    cy.userZoomingEnabled(false).boxSelectionEnabled(false);
    cy.on("tapstart", () => void cy.userZoomingEnabled(true));
    cy.on("tap", ({ target }) => onChoose(target === cy ? null : target.id()));
    core.current = cy;
    return () => cy.destroy();
  }, []);

  useEffect(() => {
    const cy = core.current;
    if (!cy) return;
    const gone = cy.elements().filter((each) => !picture.nodes.has(each.id()) && !picture.edges.has(each.id()));
    const before = cy.remove(gone).length + cy.elements().length;
    let placed = 0;
    for (const { key, source, target, relationship } of picture.edges.values()) {
      if (cy.hasElementWithId(key)) continue;
      for (const [node, other] of [[source, target] as const, [target, source] as const]) {
        if (cy.hasElementWithId(node.key)) continue;
        // Each starts beside a neighbour, so that the layout is the same every time and changes little.
        const { x, y } = cy.hasElementWithId(other.key) ? cy.$id(other.key).position() : { x: placed * 9, y: 0 };
        const angle = ++placed * GOLDEN_ANGLE;
        const position = { x: x + 120 * Math.cos(angle), y: y + 120 * Math.sin(angle) };
        cy.add({ data: { id: node.key, name: node.name, type: node.type }, position });
      }
      cy.add({ data: { id: key, source: source.key, target: target.key, relationship } });
    }
    cy.style(styles(palette, colours, picture.edges.size <= MOST_LABELLED_EDGES));
    if (cy.elements().length === before && gone.empty()) return;
    cy.layout({ name: "cose", animate: false, randomize: false, idealEdgeLength: 60, nodeRepulsion: 40_000 }).run();
    arrange(cy, before === 0);
  }, [picture, palette, colours]);

  useEffect(() => {
    if (core.current && width) arrange(core.current.resize(), true);
  }, [width]);

  useEffect(() => {
    const cy = core.current;
    cy?.elements().removeClass("chosen faint near");
    if (!cy || !chosen || !cy.hasElementWithId(chosen)) return;
    const one = cy.$id(chosen).addClass("chosen");
    const near = picture.nodes.has(chosen) ? one.closedNeighborhood() : one.union(one.connectedNodes());
    cy.elements().difference(near).addClass("faint");
    if (near.edges().length <= MOST_LABELLED_EDGES) near.addClass("near");
  }, [chosen, picture]);

  const zoom = (by: number) => {
    const cy = core.current;
    cy?.zoom({ level: cy.zoom() * by, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  };
  return (
    <div class="network" onPointerLeave={() => core.current?.userZoomingEnabled(false)}>
      <div
        ref={box}
        role="img"
        aria-label={`A network of ${picture.nodes.size} nodes. Its edges are also under Rows.`}
      />
      <span class="zoom">
        <button type="button" aria-label="Zoom in" title="Zoom in" onClick={() => zoom(1.4)}>
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Zoom out" title="Zoom out" onClick={() => zoom(1 / 1.4)}>
          <Icon name="dash" />
        </button>
        <button type="button" aria-label="Fit" title="Fit" onClick={() => core.current && fit(core.current)}>
          <Icon name="fit" />
        </button>
      </span>
    </div>
  );
}

function arrange(cy: Core, mayTurn: boolean): void {
  const [width, height] = [cy.width() - 5 * MARGIN_PIXELS, cy.height() - 3 * MARGIN_PIXELS];
  if (width <= 0 || height <= 0) return;
  const points = cy.nodes().map((node) => node.position());
  const placed = spread(mayTurn ? turned(points, width > height) : points, width, height);
  cy.nodes().positions((node, at) => placed[at] ?? node.position());
  fit(cy);
}

function fit(cy: Core): void {
  cy.fit(undefined, MARGIN_PIXELS);
  if (cy.zoom() > LARGEST_FITTED_ZOOM) cy.zoom(LARGEST_FITTED_ZOOM).center();
}

function styles(
  { paper, ink, quiet, edge, accent }: Palette,
  colours: Map<string, string>,
  isFew: boolean,
): StylesheetJson {
  const halo = { "text-outline-color": paper, "text-outline-width": 2, "min-zoomed-font-size": 5 };
  const size = (node: cytoscape.NodeSingular) => Math.min(14 + 3 * Math.sqrt(node.degree()), 34);
  return [
    {
      selector: "node",
      style: {
        ...halo,
        label: "data(name)",
        color: ink,
        "font-size": 12,
        "text-valign": "bottom",
        "text-margin-y": 3,
        "text-wrap": "ellipsis",
        "text-max-width": "120px",
        "background-color": (node) => colours.get(node.data("type")) ?? quiet,
        width: size,
        height: size,
      },
    },
    {
      selector: "edge",
      style: {
        ...halo,
        color: quiet,
        "font-size": 10,
        "text-rotation": "autorotate",
        "curve-style": "bezier",
        "line-color": edge,
        "target-arrow-color": edge,
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.8,
        width: 1.3,
      },
    },
    { selector: isFew ? "edge" : "edge.near", style: { label: "data(relationship)" } },
    { selector: "node.chosen", style: { "border-width": 3, "border-color": ink, "font-weight": "bold" } },
    { selector: "edge.chosen", style: { "line-color": accent, "target-arrow-color": accent, width: 3 } },
    { selector: ".faint", style: { opacity: 0.3 } },
  ];
}
