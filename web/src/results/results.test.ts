import { describe, expect, it } from "vitest";
import { PALETTES } from "./appearance";
import { filtersOf } from "./columns";
import { corrected } from "./correcting";
import { toVega } from "./drawing";
import { edgesOf, MOST_NODES, Picture } from "./edges";
import { addressOf, namespaceOf } from "./identifiers";
import { ROW_PIXELS, VISIBLE_ROWS, windowAt } from "./window";

describe("identifiers", () => {
  it.each([
    ["HP:0001166", "", "hp:0001166"],
    ["Disease::DOID:14330", "graph:hetionet", "doid:14330"],
    [2200, "NCBIGene", "ncbigene:2200"],
    ["ENSG00000166147", "", "ensembl:ENSG00000166147"],
    ["GO:../../x?y#z", "", "go:..%2F..%2Fx%3Fy%23z"],
  ])("links %s", (id, namespace, path) => expect(addressOf(id, namespace)).toBe(`https://bioregistry.io/${path}`));

  it.each([["chr1:12345"], ["javascript:alert(1)"], ["Gene::1636"], ["GO: now"], [2200], [null]])(
    "leaves %s as text",
    (id) => expect(addressOf(id, "graph:lab")).toBeNull(),
  );

  it.each([
    ["10.1000/xyz123", "10.1000/xyz123"],
    ["doi:10.1002/(SICI)17:8<857::AID>3.0;2-#", "10.1002/(SICI)17%3A8%3C857%3A%3AAID%3E3.0%3B2-%23"],
  ])("links the DOI %s", (doi, path) => expect(addressOf(doi)).toBe(`https://doi.org/${path}`));

  it("takes no column of names for ids", () => {
    const entities = [{ type: "Gene", id_column: "gene", name_column: "gene", namespace: "HGNC" }];
    expect(namespaceOf({ entities }, "gene")).toBe("");
  });
});

describe("the window of rows", () => {
  it.each([0, 3, 16, 100_000, 2_000_000])("reaches both ends of %i rows and keeps its height", (total) => {
    const height = (scrolled: number) => {
      const { first, end, above, below } = windowAt(scrolled, total);
      expect(end - first).toBeLessThanOrEqual(3 * VISIBLE_ROWS);
      return above + (end - first) * ROW_PIXELS + below;
    };
    const range = Math.max(height(0) - VISIBLE_ROWS * ROW_PIXELS, 0);
    expect(windowAt(0, total)).toMatchObject({ first: 0, above: 0 });
    expect(windowAt(range, total)).toMatchObject({ end: total, below: 0 });
    for (const share of [0.00001, 0.3, 0.99999, 1]) {
      expect(Math.abs(height(range * share) - height(0))).toBeLessThan(ROW_PIXELS);
    }
  });
});

it("keeps a bound of zero and drops one that is no number", () => {
  expect(filtersOf({ 0: { low: "0", high: "ten" }, 1: { contains: " " } })).toEqual([{ column: 0, low: 0 }]);
});

describe("a chart", () => {
  const chart = (more: object) => toVega({ data: { name: "rows" }, mark: "point", ...more }, PALETTES.light, 600);

  it("may load no data or image", () => {
    expect(() => chart({ data: { url: "rows.json" } })).toThrow("never loaded");
    expect(() => chart({ mark: "image", encoding: { url: { field: "a" } } })).toThrow("never loaded");
  });

  it("loses its links", () => {
    expect(JSON.stringify(chart({ encoding: { href: { field: "a" } } }))).not.toContain('"href"');
  });
});

describe("a picture", () => {
  const edge = (to: number) => ["hub", "0", "Gene", "BINDS", `n${to}`, `${to}`, "Gene"];
  const edges = (...targets: number[]) => edgesOf({ columns: [], label: "a1" }, targets.map(edge));

  it("keeps parallel edges, and draws once an edge that two results hold", () => {
    const picture = new Picture();
    picture.add(edges(1, 1), 10);
    picture.add(edges(1, 2), 10);
    expect([picture.nodes.size, picture.edges.size]).toEqual([3, 3]);
  });

  it("stops at its limit", () => {
    const picture = new Picture();
    picture.add(edges(...Array(2000).keys()), 5000);
    expect([picture.nodes.size, picture.isFull]).toEqual([MOST_NODES, true]);
  });
});

it("corrects one value of a call and leaves the rest", () => {
  const slots = [{ path: ["to", "names", 1], label: "names", value: "b", options: [], is_name: true }];
  const given = { to: { names: ["a", "b"] }, graph: "g" };
  expect(corrected(given, slots, { 0: "c" }).changed).toEqual({ to: { names: ["a", "c"] }, graph: "g" });
  expect(() => corrected(given, slots, { 0: "b" })).toThrow("Nothing has been changed");
});
