import { type Signal, signal } from "@preact/signals";
import { type Api, messageOf } from "../connection/api";
import { newKey } from "../connection/key";
import { upload } from "../connection/upload";

export const MOST_FILES = 100;
// A browser opens six connections to a host, and the page's own calls need some.
const AT_ONCE = 3;

export interface Uploaded {
  id: string;
  name: string;
  size: number;
}

export interface Transfer {
  key: string;
  place: string;
  file: File;
  sent: number;
  stop?: AbortController;
  problem?: string;
}

/** The files that will go with the next message of each thread. */
export class Attachments {
  readonly transfers = signal<Transfer[]>([]);

  constructor(
    private readonly api: Api,
    private readonly uploaded: Signal<Record<string, Uploaded[]>>,
  ) {}

  ready(place: string): Uploaded[] {
    return this.uploaded.value[place] ?? [];
  }

  unfinished(place: string): Transfer[] {
    return this.transfers.value.filter((transfer) => transfer.place === place);
  }

  add(place: string, files: File[]): void {
    if (this.ready(place).length + this.unfinished(place).length + files.length > MOST_FILES) {
      throw new Error(`A message can carry ${MOST_FILES} files, so these were not added. Put them in a zip file.`);
    }
    this.transfers.value = [...this.transfers.value, ...files.map((file) => ({ key: newKey(), place, file, sent: 0 }))];
    this.advance();
  }

  keep(place: string, files: Uploaded[]): void {
    const { [place]: _, ...others } = this.uploaded.value;
    this.uploaded.value = files.length ? { ...others, [place]: files } : others;
  }

  /** A new thread has got its id. */
  move(from: string, to: string): void {
    this.keep(to, this.ready(from));
    this.keep(from, []);
    for (const { key } of this.unfinished(from)) this.change(key, { place: to });
  }

  retry(key: string): void {
    this.change(key, { sent: 0, problem: undefined });
    this.advance();
  }

  remove(key: string): void {
    this.transfers.value.find((transfer) => transfer.key === key)?.stop?.abort();
    this.transfers.value = this.transfers.value.filter((transfer) => transfer.key !== key);
    this.advance();
  }

  private advance(): void {
    const all = this.transfers.value;
    const room = AT_ONCE - all.filter(({ stop }) => stop).length;
    for (const next of all.filter(({ stop, problem }) => !stop && !problem).slice(0, room)) void this.send(next);
  }

  private async send({ key, file }: Transfer): Promise<void> {
    const stop = new AbortController();
    this.change(key, { stop });
    try {
      const id = await upload(this.api, file, (sent) => this.change(key, { sent }), stop.signal);
      const place = this.transfers.value.find((transfer) => transfer.key === key)?.place;
      if (place) this.keep(place, [...this.ready(place), { id, name: file.name, size: file.size }]);
      this.remove(key);
    } catch (error) {
      this.change(key, { stop: undefined, problem: messageOf(error) });
      this.advance();
    }
  }

  private change(key: string, change: Partial<Transfer>): void {
    this.transfers.value = this.transfers.value.map((old) => (old.key === key ? { ...old, ...change } : old));
  }
}
