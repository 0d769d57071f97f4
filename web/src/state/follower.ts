import type { Incoming } from "../connection/link";
import type { ClientFrame } from "../wire/generated";
import { ThreadLog } from "./log";

export const GAP_MS = 500;
export const REPLAY_MS = 10_000;

/** Keeps the log of one thread whole: subscribes, pages through the replay, and asks again for what was lost. */
export class Follower {
  readonly log = new ThreadLog();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private replaying = false;

  constructor(
    readonly thread: string,
    private readonly send: (frame: ClientFrame) => boolean,
  ) {}

  subscribe(after = this.log.seq.peek()): void {
    this.replaying = this.send({ type: "subscribe", thread: this.thread, after });
    this.retryIn(this.replaying ? REPLAY_MS : null);
  }

  stop(): void {
    this.retryIn(null);
    this.send({ type: "unsubscribe", thread: this.thread });
  }

  receive(frame: Incoming): void {
    if (frame.type === "event") this.log.add(frame);
    if (frame.type === "delta") this.log.stream(frame);
    if (frame.type === "ack") this.log.expect(frame.seq);
    if (frame.type === "thread") this.log.expect(frame.thread.seq);
    if (frame.type === "synced") {
      this.log.expect(frame.seq);
      this.replaying = false;
      this.retryIn(null);
      if (frame.more) this.subscribe(frame.seq);
      else this.log.loaded.value = true;
    }
    if (this.replaying) return;
    // Frames overtake each other, so a gap gets a moment to close by itself.
    if (!this.log.behind) this.retryIn(null);
    else if (this.timer === undefined) this.retryIn(GAP_MS);
  }

  private retryIn(milliseconds: number | null): void {
    clearTimeout(this.timer);
    this.timer = milliseconds === null ? undefined : setTimeout(() => this.subscribe(), milliseconds);
  }
}
