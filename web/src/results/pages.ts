import { signal } from "@preact/signals";
import { messageOf } from "../connection/api";
import type { Cell } from "../text/format";
import type { Rows } from "../wire/generated";

const PAGE_ROWS = 200;
const MOST_PAGES = 50;

export interface Row {
  /** In the whole table, whatever the view. */
  position: number;
  cells: Cell[];
}

/** The rows of one view of a table, fetched as they come into sight. */
export class Pages {
  /** Null until the first page has come. */
  readonly total = signal<number | null>(null);
  readonly problem = signal("");
  private readonly pages = signal(new Map<number, Row[]>());
  private readonly pending = new Set<number>();

  constructor(
    private readonly read: (offset: number, count: number) => Promise<Rows>,
    known?: { rows: Cell[][]; total: number },
  ) {
    if (!known) return;
    this.total.value = known.total;
    this.pages.value.set(
      0,
      known.rows.map((cells, position) => ({ position, cells })),
    );
  }

  at(index: number): Row | undefined {
    return this.pages.value.get(Math.floor(index / PAGE_ROWS))?.[index % PAGE_ROWS];
  }

  need(first: number, end: number): void {
    if (this.total.value === null) void this.fetch(0);
    for (let index = first; index < end; index++) {
      if (!this.at(index)) void this.fetch(Math.floor(index / PAGE_ROWS));
    }
  }

  private async fetch(page: number): Promise<void> {
    if (this.pending.has(page)) return;
    this.pending.add(page);
    this.problem.value = "";
    try {
      const { rows, positions, total } = await this.read(page * PAGE_ROWS, PAGE_ROWS);
      const fetched = rows.map((cells, at) => ({ position: positions[at] ?? 0, cells }));
      this.pages.value = new Map([...this.pages.value].slice(1 - MOST_PAGES)).set(page, fetched);
      this.total.value = total;
    } catch (error) {
      this.problem.value = messageOf(error);
    } finally {
      this.pending.delete(page);
    }
  }
}
