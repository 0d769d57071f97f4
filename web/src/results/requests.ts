import type { Api } from "../connection/api";
import type { Log, Rows, Runs, Link as SignedLink, View } from "../wire/generated";

const ROWS_PER_REQUEST = 10_000;
const MOST_RUNS = 200;

/** Fewer than `count` only at the end of the view. */
export async function readRows(api: Api, id: string, offset: number, count: number, view: View = {}): Promise<Rows> {
  const limit = `${Math.min(count, ROWS_PER_REQUEST)}`;
  const query = { offset: `${offset}`, limit, view: JSON.stringify(view) };
  const page = await api.call<Rows>(["artifacts", id, "rows"], query);
  const got = page.rows.length;
  if (got === 0 || got >= count || offset + got >= page.total) return page;
  const rest = await readRows(api, id, offset + got, count - got, view);
  return { ...page, rows: page.rows.concat(rest.rows), positions: page.positions.concat(rest.positions) };
}

export const tableLink = (api: Api, id: string, format: "csv" | "xlsx", view: View) =>
  api.call<SignedLink>(["artifacts", id, "download"], { format, view: JSON.stringify(view) });

export const threadRuns = (api: Api, thread: string) => api.call<Runs>(["runs"], { thread, limit: `${MOST_RUNS}` });

export const runLog = (api: Api, run: string, lines: number) =>
  api.call<Log>(["runs", run, "log"], { lines: `${lines}` });
