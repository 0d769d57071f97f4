import { signal } from "@preact/signals";
import type { Api } from "../connection/api";
import type { Thread, ThreadChange } from "../wire/generated";
import { stored } from "./stored";

const PAGE = 50;

/** The user's threads: the listed ones, any other that has been opened, and how far each has been read. */
export class Threads {
  readonly query = signal("");
  readonly hasMore = signal(false);
  private readonly ids = signal<string[] | null>(null);
  private readonly known = signal<Record<string, Thread>>({});
  private readonly seen = stored<Record<string, number>>("localStorage", "seen", {});
  private latestRequest = 0;

  constructor(
    private readonly api: Api,
    private readonly tellOtherTabs: () => void,
  ) {}

  /** Newest first; null until the first answer. */
  get listed(): Thread[] | null {
    const threads = this.ids.value?.flatMap((id) => this.get(id) ?? []);
    return threads?.sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at)) ?? null;
  }

  get(id: string): Thread | undefined {
    return Object.hasOwn(this.known.value, id) ? this.known.value[id] : undefined;
  }

  isUnread(thread: Thread): boolean {
    return thread.seq > (this.seen.value[thread.id] ?? 0);
  }

  markSeen(id: string, seq: number): void {
    if (seq > (this.seen.peek()[id] ?? 0)) this.seen.value = { ...this.seen.peek(), [id]: seq };
  }

  async load(more = false): Promise<void> {
    const request = ++this.latestRequest;
    const kept = more ? (this.ids.peek() ?? []) : [];
    const { threads } = await this.api.threads(this.query.peek().trim(), kept.length, PAGE);
    if (request !== this.latestRequest) return;
    this.remember(threads);
    this.ids.value = [...new Set([...kept, ...threads.map(({ id }) => id)])];
    this.hasMore.value = threads.length === PAGE;
  }

  /** A thread is new or has news: it joins the list, unless a search is narrowing that. */
  changed(thread: Thread): void {
    this.remember([thread]);
    if (!this.query.peek().trim()) this.ids.value = [...new Set([thread.id, ...(this.ids.peek() ?? [])])];
  }

  async change(id: string, change: ThreadChange): Promise<void> {
    this.remember([await this.api.change(id, change)]);
    this.tellOtherTabs();
  }

  async remove(id: string): Promise<void> {
    await this.api.remove(id);
    this.ids.value = this.ids.peek()?.filter((other) => other !== id) ?? null;
    this.tellOtherTabs();
  }

  private remember(threads: Thread[]): void {
    this.known.value = { ...this.known.peek(), ...Object.fromEntries(threads.map((thread) => [thread.id, thread])) };
  }
}
