import { signal } from "@preact/signals";
import type { Api } from "../connection/api";
import type { Run, Runs } from "../wire/generated";
import { go } from "./address";

const ENDINGS: Partial<Record<Run["state"], string>> = {
  COMPLETE: "has finished",
  EXECUTOR_ERROR: "has failed",
  SYSTEM_ERROR: "has failed",
};

/** Tells the user of runs that end while they are looking elsewhere. */
export class Notifications {
  readonly permission = signal("Notification" in window ? Notification.permission : "denied");
  /** Null until the first look, since what ended before the page was opened is not news. */
  private ended: Set<string> | null = null;

  constructor(
    private readonly api: Api,
    private readonly isWatching: (thread: string) => boolean,
  ) {}

  /** Call it from a click: some browsers ask only then. */
  async ask(): Promise<void> {
    if (this.permission.value !== "default") return;
    this.permission.value = await Notification.requestPermission();
    await this.look();
  }

  /** It reads the runs instead of trusting a push, which is lost while the socket is away. */
  async look(): Promise<void> {
    if (this.permission.value !== "granted") return;
    try {
      const { runs } = await this.api.call<Runs>(["runs"], { state: Object.keys(ENDINGS).join(), limit: "100" });
      const news = runs.filter(({ id }) => this.ended && !this.ended.has(id));
      this.ended = new Set([...(this.ended ?? []), ...runs.map(({ id }) => id)]);
      for (const run of news) if (!this.isWatching(run.thread)) raise(run);
    } catch {
      // The thread is still marked unread. Some phones have no way for a page to notify.
    }
  }
}

function raise({ id, batch, name, state, title, thread }: Run): void {
  // With one tag, the notifications of several tabs replace each other.
  const shown = new Notification(`Run ${name} ${ENDINGS[state]}`, { body: title, tag: batch ?? id });
  shown.onclick = () => {
    focus();
    go(thread);
    shown.close();
  };
}
