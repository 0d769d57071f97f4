import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { columnsOf, filtersOf, isBound, rowSizeOf, type Typed } from "../results/columns";
import { Filter, LONGEST_FILTER } from "../results/Filters";
import { Grid, type Picking } from "../results/Grid";
import { Failed } from "../results/loading";
import { Pages } from "../results/pages";
import { readRows, tableLink } from "../results/requests";
import { useSession } from "../state/session";
import { count, counted, legible } from "../text/format";
import { Download } from "../views/Download";
import { Icon } from "../views/Icon";
import type { ArtifactCard, View } from "../wire/generated";

const TYPING_MS = 300;
const MOST_SHORT_ROWS = 15;
const FEWEST_TO_FILTER = 6;

/** With `all`, every row of the view is selected but the marked ones. */
interface Selection {
  all: boolean;
  marked: ReadonlySet<number>;
}

const NOTHING: Selection = { all: false, marked: new Set() };

export function Table({ card }: { card: ArtifactCard }) {
  const session = useSession();
  const { api, link } = session;
  const [search, setSearch] = useState("");
  const [typed, setTyped] = useState<Record<number, Typed> | null>(null);
  const [order, setOrder] = useState<View>({});
  const [exact, setExact] = useState(false);
  const [selection, setSelection] = useState(NOTHING);

  const filters = filtersOf(typed ?? {});
  const wanted = { search: search.trim().toWellFormed() || undefined, filters: filters.length ? filters : undefined };
  const narrowing = useSettled(JSON.stringify(wanted));
  const isNarrowed = narrowing !== "{}";
  const view: View = useMemo(() => ({ ...JSON.parse(narrowing), ...order }), [narrowing, order]);
  const asked = useMemo(() => {
    const read = (offset: number, most: number) => readRows(api, card.id, offset, most, view);
    return new Pages(read, Object.keys(view).length ? undefined : card);
  }, [api, card.id, view]);
  const isOnline = link.state.value === "open";
  useEffect(() => asked.need(0, 0), [asked, isOnline]);
  useEffect(() => setSelection((before) => (before.all ? NOTHING : before)), [narrowing]);

  // The last view's rows stay, dimmed, until the next one's come.
  const shown = useRef(asked);
  if (asked.total.value !== null) shown.current = asked;
  const pages = shown.current;
  const isStale = pages !== asked;
  const total = pages.total.value ?? 0;
  const isShort = card.total <= MOST_SHORT_ROWS;
  const columns = useMemo(() => columnsOf(card, exact), [card, exact]);
  const size = useMemo(() => rowSizeOf(card), [card]);

  const { all, marked } = selection;
  const picked = all ? total - marked.size : marked.size;
  const picking: Picking = {
    has: (position) => all !== marked.has(position),
    toggle(position) {
      const next = new Set(marked);
      if (!next.delete(position)) next.add(position);
      setSelection({ all, marked: next });
    },
    state: picked === 0 ? "none" : all && marked.size === 0 ? "all" : "some",
    toggleAll: () => setSelection({ all: picking.state !== "all", marked: new Set() }),
  };
  const keep = () => {
    // Rows that were ticked under an earlier filter still count.
    const rows = all ? { view, without: [...marked] } : { view: order, rows: [...marked] };
    const call = { agent: "results", tool: "select", arguments: { table: { artifact: card.label }, ...rows } };
    session.send(`Keep the ${counted(picked, "selected row")} of ${card.label}`, { call });
    setSelection(NOTHING);
  };
  const sort = (column: number) =>
    setOrder(order.sort !== column ? { sort: column } : order.descending ? {} : { sort: column, descending: true });
  const filter = (column: (typeof columns)[number]) => (
    <Filter
      column={column}
      typed={typed?.[column.index] ?? {}}
      onChange={(next) => setTyped({ ...typed, [column.index]: next })}
    />
  );

  return (
    <>
      {card.ranking && order.sort === undefined && <p class="ranking">Ranked {card.ranking}</p>}
      {card.ranking && order.sort !== undefined && <p class="ranking">Sorted by {card.columns[order.sort ?? 0]}</p>}
      {card.total >= FEWEST_TO_FILTER && (
        <div class="toolbar">
          <input
            type="search"
            maxLength={LONGEST_FILTER}
            aria-label={`Search ${card.label}`}
            placeholder={`Search ${counted(card.total, "row")}`}
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <button type="button" class="plain" aria-expanded={!!typed} onClick={() => setTyped(typed ? null : {})}>
            <Icon name={typed ? "cross" : "filter"} /> {typed ? "Remove filters" : "Filter"}
          </button>
        </div>
      )}
      <Grid
        {...{ columns, size, pages, isShort, isStale, exact, view }}
        title={card.label}
        picking={card.total > 1 ? picking : undefined}
        filter={typed ? filter : undefined}
        onSort={card.total > 1 ? sort : undefined}
      >
        {(rows, top) => (
          <>
            {total === 0 && isNarrowed && <p class="inset quiet">No row matches.</p>}
            {Object.values(typed ?? {}).some(({ low, high }) => !isBound(low) || !isBound(high)) && (
              <Failed text="A bound that is not a number, such as 12 or 1e-5, is ignored." />
            )}
            {asked.problem.value && (
              <Failed
                text={`The rows could not be loaded. ${asked.problem.value}`}
                retry={() => asked.need(top, isStale ? top : Math.min(top + MOST_SHORT_ROWS, total))}
              />
            )}
            {picked > 0 && (
              <div class="selection">
                <b>{counted(picked, "row")} selected</b>
                <button type="button" class="primary" disabled={isStale} onClick={keep}>
                  Use in a question
                </button>
                <button type="button" class="plain" onClick={() => setSelection(NOTHING)}>
                  Clear
                </button>
              </div>
            )}
            <div class="pager">
              <span class="extent">
                {isStale && !asked.problem.value && <Icon name="arc" />}
                {extent(top, isShort ? total : Math.min(top + size.visible, total), total, card.total)}
              </span>
              {(exact || rows.some(({ cells }) => cells.some(isRounded))) && (
                <label>
                  <input type="checkbox" checked={exact} onChange={() => setExact(!exact)} /> Full precision
                </label>
              )}
              <span class="saves">
                <Download label="Download CSV" short="CSV" link={() => tableLink(api, card.id, "csv", view)} />
                <Download label="Download Excel" short="Excel" link={() => tableLink(api, card.id, "xlsx", view)} />
              </span>
            </div>
          </>
        )}
      </Grid>
    </>
  );
}

const isRounded = (cell: unknown) => typeof cell === "number" && Number(legible(cell)) !== cell;

function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function extent(top: number, end: number, matching: number, total: number): string {
  const range = `Rows ${count(top + 1)}–${count(end)} of ${count(matching)}`;
  if (matching < total) {
    return end - top < matching
      ? `${range}, filtered from ${count(total)}`
      : `${count(matching)} of ${counted(total, "row")}`;
  }
  if (end - top < total) return range;
  return total === 0 ? "No rows" : total === 1 ? "1 row" : `All ${count(total)} rows`;
}
