import { useRef, useState } from "preact/hooks";
import { messageOf } from "../connection/api";
import { useSession } from "../state/session";
import { type Cell, count, counted, legible } from "../text/format";
import { Icon } from "../views/Icon";
import type { ArtifactCard } from "../wire/generated";

const FIRST_SIZE = 10;
const SIZES = [FIRST_SIZE, 50, 200];
const LONGEST_UNWRAPPED = 30;

interface Page {
  offset: number;
  size: number;
  rows: Cell[][];
  /** Wide rows can make a page shorter than its size, so the way back is remembered. */
  earlier: number[];
}

export function Table({ card }: { card: ArtifactCard }) {
  const { api } = useSession();
  const [turnedTo, setPage] = useState<Page | null>(null);
  const [exact, setExact] = useState(false);
  const [problem, setProblem] = useState("");
  const latest = useRef(0);
  const page = turnedTo ?? { offset: 0, size: FIRST_SIZE, rows: card.rows.slice(0, FIRST_SIZE), earlier: [] };
  const { offset, size, rows, earlier } = page;
  const end = offset + rows.length;

  const turn = async (to: Omit<Page, "rows">) => {
    const request = ++latest.current;
    try {
      const fetched = await api.rows(card.id, to.offset, to.size);
      if (request === latest.current) setPage({ ...to, rows: fetched.rows });
      setProblem("");
    } catch (error) {
      setProblem(`The rows could not be loaded. ${messageOf(error)}`);
    }
  };

  const isRounded = rows.some((row) => row.some((cell) => typeof cell === "number" && Number(legible(cell)) !== cell));
  const classes = card.columns.map((_, column) => layoutOf(rows.map((row) => row[column] ?? null)));
  return (
    <>
      {card.ranking && <p class="ranking">Ranked {card.ranking}</p>}
      <div class="grid">
        <table>
          <thead>
            <tr>
              {Array.from(card.columns.entries(), ([column, name]) => (
                <th key={column} scope="col" class={classes[column]}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Array.from(rows.entries(), ([at, row]) => (
              <tr key={at}>
                {Array.from(row.entries(), ([column, cell]) => (
                  <td key={column} class={classes[column]}>
                    <Value cell={cell} exact={exact} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {problem && (
        <p class="failure inset" role="alert">
          {problem}
        </p>
      )}
      <div class="pager">
        <span class="extent">{extent(offset, end, card.total)}</span>
        {isRounded && (
          <label>
            <input type="checkbox" checked={exact} onChange={() => setExact(!exact)} /> Full precision
          </label>
        )}
        {(rows.length < card.total || size !== FIRST_SIZE) && (
          <span class="pages">
            <select
              aria-label="Rows per page"
              value={size}
              onChange={(event) => turn({ offset, earlier, size: Number(event.currentTarget.value) })}
            >
              {SIZES.map((option) => (
                <option key={option} value={option}>
                  {option} rows
                </option>
              ))}
            </select>
            <button
              type="button"
              class="plain"
              aria-label="Previous rows"
              disabled={offset === 0}
              onClick={() => turn({ size, offset: earlier.at(-1) ?? 0, earlier: earlier.slice(0, -1) })}
            >
              <Icon name="left" />
            </button>
            <button
              type="button"
              class="plain"
              aria-label="Next rows"
              disabled={end >= card.total}
              onClick={() => turn({ size, offset: end, earlier: [...earlier, offset] })}
            >
              <Icon name="right" />
            </button>
          </span>
        )}
      </div>
    </>
  );
}

function layoutOf(cells: Cell[]): string {
  if (cells.some((cell) => typeof cell === "string" && cell.length > LONGEST_UNWRAPPED)) return "long";
  return cells.some((cell) => typeof cell === "number") ? "number" : "short";
}

function extent(offset: number, end: number, total: number): string {
  if (total === 0) return "No rows";
  if (end === offset) return `0 of ${counted(total, "row")} shown`;
  if (end - offset === total) return total === 1 ? "1 row" : `All ${count(total)} rows`;
  return `Rows ${count(offset + 1)}–${count(end)} of ${count(total)}`;
}

function Value({ cell, exact }: { cell: Cell; exact: boolean }) {
  if (cell === null) return <i class="absent">missing</i>;
  if (typeof cell !== "number" || exact) return <>{String(cell)}</>;
  return <span title={String(cell)}>{legible(cell)}</span>;
}
