import { batch, signal } from "@preact/signals";
import type { Chunk, ClientFrame, ServerFrame } from "../wire/generated";
import { Joiner, split } from "./chunks";
import { newKey } from "./key";

export type Incoming = Exclude<ServerFrame, Chunk>;

export interface Listener {
  opened(): void;
  received(frame: Incoming): void;
  closed(): void;
}

export const PING_MS = 30_000;
export const SILENCE_MS = 15_000;
const LONGEST_WAIT_MS = 10_000;

/** One socket that keeps coming back. It remembers nothing: its listener says again what it wants on each open. */
export class Link {
  readonly state = signal<"connecting" | "open" | "lost">("connecting");
  private socket: WebSocket | null = null;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private failures = 0;
  private stopped = false;

  constructor(
    private readonly dial: () => WebSocket,
    private readonly listener: Listener,
  ) {}

  /** Connects now, unless there is a socket already. */
  connect(): void {
    if (this.socket || this.stopped) return;
    const socket = this.dial();
    const joiner = new Joiner();
    this.socket = socket;
    this.after(SILENCE_MS, () => this.lost());
    socket.onclose = () => this.lost();
    socket.onopen = () => {
      this.state.value = "open";
      this.ping();
      this.listener.opened();
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      this.failures = 0;
      this.after(PING_MS, () => this.ping());
      const frame: ServerFrame = JSON.parse(data);
      const whole = frame.type === "chunk" ? JSON.parse(joiner.add(frame) ?? "null") : frame;
      if (whole) this.listener.received(whole);
    };
  }

  /** False if there is no connection to send it on. */
  send(frame: ClientFrame): boolean {
    if (this.state.peek() !== "open") return false;
    for (const text of split(JSON.stringify(frame), "id" in frame ? frame.id : newKey())) this.socket?.send(text);
    return true;
  }

  /** Swaps the socket for a new one, which is not a loss to tell of. */
  redial(): void {
    if (this.stopped) return;
    batch(() => {
      this.drop();
      this.state.value = "connecting";
    });
    this.connect();
  }

  stop(): void {
    this.stopped = true;
    this.drop();
  }

  /** After a laptop sleeps, a dead socket still looks open: only silence shows it. */
  private ping(): void {
    this.after(SILENCE_MS, () => this.lost());
    this.send({ type: "ping" });
  }

  private lost(): void {
    this.drop();
    const wait = Math.min(LONGEST_WAIT_MS, 500 * 2 ** this.failures++);
    this.after(wait * (0.5 + Math.random() / 2), () => this.connect());
    this.listener.closed();
  }

  private drop(): void {
    clearTimeout(this.timer);
    this.state.value = "lost";
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }

  private after(milliseconds: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, milliseconds);
  }
}
