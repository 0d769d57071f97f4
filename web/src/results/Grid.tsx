import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../text/format";
import type { View } from "../wire/generated";
import type { Column } from "./columns";
import { addressOf } from "./identifiers";
import type { Pages, Row } from "./pages";
import { Value } from "./Value";
import { ONE_LINE, ROW_PIXELS, type RowSize, windowAt } from "./window";

// A scroll bar that is being dragged passes many pages that no one will read.
const SETTLE_MS = 50;
// Or a list of a hundred authors would make its row fill the screen.
const LONGEST_WRAPPED = 200;
const FILTER_WIDTHS = { text: 10, number: 15, unknown: 26 };

export interface Picking {
  has(position: number): boolean;
  toggle(position: number): void;
  state: "none" | "some" | "all";
  toggleAll(): void;
}

interface GridProps {
  title: string;
  columns: Column[];
  pages: Pages;
  size?: RowSize;
  /** Its rows are all laid out, and wrap. */
  isShort: boolean;
  isStale: boolean;
  exact: boolean;
  view: View;
  picking?: Picking;
  filter?(column: Column): ComponentChildren;
  onSort?(column: number): void;
  /** Shown below, given the rows that are laid out and the first in sight. */
  children(rows: Row[], top: number): ComponentChildren;
}

export function Grid({ title, columns, pages, isShort, isStale, exact, view, picking, filter, ...rest }: GridProps) {
  const { size = ONE_LINE } = rest;
  const box = useRef<HTMLElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const [whole, setWhole] = useState<[string, string] | null>(null);
  const total = pages.total.value ?? 0;
  const { first, end, above, below, top } = isShort
    ? { first: 0, end: total, above: 0, below: 0, top: 0 }
    : windowAt(scrolled, total, size);
  useEffect(() => {
    const timer = setTimeout(() => pages.need(first, end), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [pages, first, end]);
  useLayoutEffect(() => {
    box.current?.scrollTo({ top: 0 });
    setScrolled(0);
  }, [pages]);

  const heads = filter ? 2 : 1;
  const span = columns.length + (picking ? 1 : 0);
  // Capitals, as in an identifier, are wider than the digit that `ch` measures.
  const widths = columns.map(({ width, kind }) => Math.max(width * 1.1, filter ? FILTER_WIDTHS[kind] : 0) + 3);
  const wide = widths.reduce((sum, width) => sum + width, 0);
  const rows = Array.from({ length: end - first }, (_, at) => [first + at, pages.at(first + at)] as const);
  const blank = (height: number) =>
    height > 0 && (
      <tbody aria-hidden="true">
        <tr>
          <td class="blank" colSpan={span} style={{ height: `${height}px` }} />
        </tr>
      </tbody>
    );
  return (
    <>
      <section
        class={`grid ${isShort ? "short" : size === ONE_LINE ? "virtual" : "virtual tall"}`}
        style={isShort ? {} : { maxHeight: `${size.visible * size.pixels + heads * ROW_PIXELS}px` }}
        ref={box}
        aria-label={`Rows of ${title}`}
        aria-busy={isStale}
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      >
        <table aria-rowcount={total + heads} style={isShort ? {} : { width: `${wide + (picking ? 5 : 0)}ch` }}>
          <thead>
            <tr aria-rowindex={1}>
              {picking && (
                <td class="pick">
                  <input
                    type="checkbox"
                    aria-label={`Select all ${count(total)} rows`}
                    disabled={isStale || total === 0}
                    checked={picking.state === "all"}
                    indeterminate={picking.state === "some"}
                    onChange={picking.toggleAll}
                  />
                </td>
              )}
              {columns.map(({ index, name, kind }) => (
                <th
                  key={index}
                  scope="col"
                  class={kind}
                  style={isShort ? {} : { width: `${(100 * (widths[index] ?? 0)) / wide}%` }}
                  aria-sort={view.sort !== index ? undefined : view.descending ? "descending" : "ascending"}
                >
                  {rest.onSort ? (
                    <button type="button" title={`Sort by ${name}`} onClick={() => rest.onSort?.(index)}>
                      {name}
                    </button>
                  ) : (
                    name
                  )}
                </th>
              ))}
            </tr>
            {filter && (
              <tr aria-rowindex={2}>
                {picking && <td class="pick" />}
                {columns.map((column) => (
                  <td key={column.index}>{filter(column)}</td>
                ))}
              </tr>
            )}
          </thead>
          {blank(above)}
          <tbody>
            {rows.map(([index, row]) => (
              <tr key={index} aria-rowindex={index + heads + 1} data-picked={row && picking?.has(row.position)}>
                {!row && (
                  <td colSpan={span}>
                    <span class="awaited" />
                  </td>
                )}
                {row && picking && (
                  <td class="pick">
                    <input
                      type="checkbox"
                      aria-label={`Select row ${index + 1}, ${String(row.cells[0] ?? "").slice(0, 60)}`}
                      checked={picking.has(row.position)}
                      onChange={() => picking.toggle(row.position)}
                    />
                  </td>
                )}
                {row &&
                  columns.map(({ index: at, name, kind, namespace, width }) => {
                    const cell = row.cells[at] ?? null;
                    const isLong =
                      typeof cell === "string" &&
                      cell.length > Math.max(width, size === ONE_LINE ? 30 : 0) &&
                      !addressOf(cell, namespace);
                    return (
                      <td key={at} class={isLong ? "long" : kind} title={isShort ? undefined : String(cell ?? "")}>
                        {isLong && (!isShort || cell.length > LONGEST_WRAPPED) ? (
                          <button type="button" onClick={() => setWhole([name, cell])}>
                            <span>{cell}</span>
                          </button>
                        ) : (
                          <Value cell={cell} namespace={namespace} exact={exact} />
                        )}
                      </td>
                    );
                  })}
              </tr>
            ))}
          </tbody>
          {blank(below)}
        </table>
      </section>
      {whole && (
        <p class="whole inset verbatim" role="status">
          <span class="quiet">{whole[0]}: </span>
          {whole[1]}{" "}
          <button type="button" class="link" onClick={() => setWhole(null)}>
            Close
          </button>
        </p>
      )}
      {rest.children(
        rows.flatMap(([, row]) => row ?? []),
        top,
      )}
    </>
  );
}
