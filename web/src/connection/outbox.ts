import { type Signal, signal } from "@preact/signals";
import type { Uploaded } from "../state/attachments";
import type { Ack, Choose, Decide, Message } from "../wire/generated";

export type Request = Message | Decide | Choose;

export interface Outgoing {
  /** Its thread or, until the first message of a new one is acknowledged, a key that stands for it. */
  place: string;
  frame: Request;
  /** To give back to the composer, if it is refused. */
  files?: Uploaded[];
}

export const RESEND_MS = 10_000;

/**
 * Requests that the server has not acknowledged. They go one at a time, because the gateway promises no order and
 * because a second message must wait to learn which thread the first one made.
 */
export class Outbox {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private sent = { id: "", times: 0 };

  constructor(
    private readonly send: (frame: Request) => boolean,
    readonly waiting: Signal<Outgoing[]> = signal([]),
  ) {}

  add(outgoing: Outgoing): void {
    this.waiting.value = [...this.waiting.value, outgoing];
    if (this.waiting.value.length === 1) this.flush();
  }

  flush(): void {
    clearTimeout(this.timer);
    const [first] = this.waiting.value;
    if (!first || !this.send(first.frame)) return;
    const { id } = first.frame;
    this.sent = { id, times: id === this.sent.id ? this.sent.times + 1 : 1 };
    this.timer = setTimeout(() => this.flush(), RESEND_MS);
  }

  /** An earlier copy may have been stored, so a limit's refusal of this one does not show that it was not. */
  isRepeat(id: string): boolean {
    return id === this.sent.id && this.sent.times > 1;
  }

  /** Takes out the request that the server stored (given its ack) or refused, and sends the next. */
  settle(id: string, ack?: Ack): Outgoing | undefined {
    const settled = this.waiting.value.find(({ frame }) => frame.id === id);
    if (!settled) return undefined;
    const follow = (other: Outgoing): Outgoing =>
      ack && other.place === settled.place
        ? { ...other, place: ack.thread, frame: { ...other.frame, thread: ack.thread } }
        : other;
    this.waiting.value = this.waiting.value.filter((other) => other !== settled).map(follow);
    this.flush();
    return settled;
  }
}
