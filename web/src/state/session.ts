import { batch, effect, type Signal, signal, untracked } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Api, ApiError, messageOf } from "../connection/api";
import { newKey } from "../connection/key";
import { type Incoming, Link } from "../connection/link";
import { Outbox, type Outgoing, type Request } from "../connection/outbox";
import type { Ack, Choose, Decide, Me, Message, Error as Refusal } from "../wire/generated";
import { go, openThread } from "./address";
import { Follower } from "./follower";
import { stored } from "./stored";
import { Threads } from "./threads";

type Reply = Omit<Decide, "id" | "thread"> | Omit<Choose, "id" | "thread">;

/** Everything that a signed-in tab knows, and all that it can do. */
export class Session {
  readonly threads: Threads;
  readonly link: Link;
  readonly follower = signal<Follower | null>(null);
  /** The address names a thread that does not exist, or is someone else's. */
  readonly missing = signal(false);
  readonly notice = signal("");
  readonly me: Signal<Me>;
  private readonly outbox: Outbox;
  private readonly acknowledged = signal<(Outgoing & { seq: number })[]>([]);
  private readonly drafts: Signal<Record<string, string>>;
  private readonly newPlace = stored("sessionStorage", "new", newKey());
  readonly visible = signal(!document.hidden);

  constructor(
    readonly api: Api,
    dial: () => WebSocket,
    me: Me,
  ) {
    this.me = signal(me);
    this.threads = new Threads(api);
    this.drafts = stored("sessionStorage", `drafts.${me.user}`, {});
    const unsent = stored<Outgoing[]>("sessionStorage", `outbox.${me.user}`, []);
    this.outbox = new Outbox((frame) => this.link.send(frame), unsent);
    this.link = new Link(dial, {
      opened: () => this.opened(),
      received: (frame) => this.received(frame),
      // A browser does not say why a socket was refused. This call finds out whether it was the token.
      closed: () => void api.me().catch(() => {}),
    });
  }

  /** Returns the function that stops it. */
  start(): () => void {
    const events = new AbortController();
    const wake = () => {
      this.visible.value = !document.hidden;
      if (!document.hidden) this.link.connect();
    };
    addEventListener("online", wake, events);
    document.addEventListener("visibilitychange", wake, events);
    const unfollow = openThread.subscribe((thread) => this.follow(thread));
    const unmark = effect(() => {
      const follower = this.follower.value;
      if (follower && this.visible.value) this.threads.markSeen(follower.thread, follower.log.seq.value);
    });
    this.link.connect();
    return () => {
      events.abort();
      unfollow();
      unmark();
      this.link.stop();
    };
  }

  get place(): string {
    return openThread.value ?? this.newPlace.value;
  }

  get draft(): string {
    return this.drafts.value[this.place] ?? "";
  }

  set draft(text: string) {
    this.keepDraft(this.place, text);
  }

  /** What was sent from here and is not in the log yet. */
  get unlogged(): Request[] {
    const seq = this.follower.value?.log.seq.value ?? 0;
    const all = [...this.acknowledged.value.filter((sent) => sent.seq > seq), ...this.outbox.waiting.value];
    return all.filter(({ place }) => place === this.place).map(({ frame }) => frame);
  }

  newThread(): void {
    if (this.outbox.waiting.value.some(({ place }) => place === this.newPlace.value)) this.newPlace.value = newKey();
    go(null);
  }

  say(text: string, reader: Message["reader"] = "auto"): void {
    this.submit({ type: "message", id: newKey(), thread: openThread.value, text: text.toWellFormed(), reader });
  }

  send(text: string, options: Pick<Message, "reader" | "call"> = {}): void {
    this.submit({ type: "message", id: newKey(), thread: openThread.value, text: text.toWellFormed(), ...options });
  }

  reply(reply: Reply): void {
    if (openThread.value) this.submit({ ...reply, id: newKey(), thread: openThread.value });
  }

  /** Stops a turn or a run. */
  cancel(what: { turn: string } | { run: string }): void {
    const thread = openThread.value;
    if (thread && !this.link.send({ type: "cancel", thread, ...what })) {
      this.notice.value = "Nothing was stopped, because there is no connection. Try again when it is back.";
    }
  }

  /** Runs work whose failure the user should hear of. */
  attempt(work: Promise<unknown>): Promise<unknown> {
    return work.catch((error) => {
      this.notice.value = messageOf(error);
    });
  }

  private submit(frame: Request): void {
    this.notice.value = "";
    this.outbox.add({ place: this.place, frame });
  }

  private keepDraft(place: string, text: string): void {
    const { [place]: _, ...others } = this.drafts.value;
    this.drafts.value = text ? { ...others, [place]: text } : others;
  }

  private follow(thread: string | null): void {
    untracked(() => {
      this.follower.value?.stop();
      this.follower.value = thread ? new Follower(thread, (frame) => this.link.send(frame)) : null;
      this.missing.value = false;
      this.notice.value = "";
      this.follower.value?.subscribe();
      if (thread && !this.threads.get(thread)) void this.lookUp(thread);
    });
  }

  private async lookUp(thread: string): Promise<void> {
    try {
      this.threads.changed(await this.api.thread(thread));
    } catch (error) {
      if (error instanceof ApiError && error.status === 404 && thread === openThread.value) {
        this.follower.value?.stop();
        this.follower.value = null;
        this.missing.value = true;
      }
    }
  }

  private opened(): void {
    this.link.send({ type: "watch" });
    this.follower.value?.subscribe();
    this.outbox.flush();
    void this.attempt(this.threads.load());
    // A restarted server may have gained or lost its model.
    void this.attempt(this.api.me().then((me) => (this.me.value = me)));
  }

  private received(frame: Incoming): void {
    batch(() => {
      if (frame.type === "ack") this.accepted(frame);
      if (frame.type === "error") this.refused(frame);
      if (frame.type === "thread") this.threads.changed(frame.thread);
    });
    if (!("thread" in frame)) return;
    const thread = frame.type === "thread" ? frame.thread.id : frame.thread;
    if (thread === this.follower.value?.thread) this.follower.value.receive(frame);
  }

  private accepted(ack: Ack): void {
    const sent = this.outbox.settle(ack.id, ack);
    if (!sent) return;
    const recent = this.acknowledged.value.filter(({ place }) => place === ack.thread);
    this.acknowledged.value = [...recent, { ...sent, place: ack.thread, seq: ack.seq }];
    if (sent.place === this.place && sent.place !== ack.thread) {
      this.keepDraft(ack.thread, this.draft);
      this.draft = "";
      go(ack.thread);
    } else if (ack.thread !== openThread.value) {
      this.link.send({ type: "unsubscribe", thread: ack.thread });
    }
  }

  private refused({ id, thread, message }: Refusal): void {
    const sent = id ? this.outbox.settle(id) : undefined;
    if (sent?.frame.type === "message") {
      this.keepDraft(sent.place, [sent.frame.text, this.drafts.value[sent.place]].filter(Boolean).join("\n\n"));
    }
    if (!sent && thread) {
      if (thread !== this.follower.value?.thread) return;
      void this.lookUp(thread);
    }
    this.notice.value = sent ? `Not sent. ${message}` : message;
  }
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This view needs a SessionContext.");
  return session;
}
