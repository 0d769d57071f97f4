const CALM_MS = 60_000;
const MOST_EXTRA_SECONDS = 60;

/** Does again what the page asked for by itself and a limit refused. */
export class Retries {
  private readonly due = new Map<string, () => void>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private rounds = 0;
  private lastRound = -Infinity;

  /** The server's wait is for one request. Rounds grow longer, so that several fit and the user's own get through. */
  add(name: string, seconds: number, action: () => void): void {
    this.due.set(name, action);
    if (this.timer !== undefined) return;
    if (Date.now() - this.lastRound > CALM_MS) this.rounds = 0;
    const extra = Math.min(2 ** this.rounds++ - 1, MOST_EXTRA_SECONDS);
    this.timer = setTimeout(() => this.run(), (seconds + extra) * 1000);
  }

  clear(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.due.clear();
  }

  private run(): void {
    const actions = [...this.due.values()];
    this.clear();
    this.lastRound = Date.now();
    for (const action of actions) action();
  }
}
