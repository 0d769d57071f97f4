import { signal } from "@preact/signals";
import type { Api } from "../connection/api";
import type { Feedback, ThreadFeedback } from "../wire/generated";

/** What the user thought of each answer, as the server has stored it. */
export class Ratings {
  readonly byTurn = signal<Record<string, Feedback>>({});

  constructor(
    private readonly api: Api,
    private readonly tellOtherTabs: () => void,
  ) {}

  async load(thread: string): Promise<void> {
    const { feedback } = await this.api.call<ThreadFeedback>(["threads", thread, "feedback"]);
    this.byTurn.value = Object.fromEntries(feedback.map((given) => [given.turn, given]));
  }

  async give(thread: string, given: Feedback): Promise<void> {
    await this.api.call(["threads", thread, "feedback"], {}, "POST", given);
    this.byTurn.value = { ...this.byTurn.value, [given.turn]: given };
    this.tellOtherTabs();
  }
}
