import { batch, computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Api, ApiError, messageOf } from "../connection/api";
import { newKey } from "../connection/key";
import { type Incoming, Link, SILENCE_MS } from "../connection/link";
import { Outbox, type Outgoing, type Request } from "../connection/outbox";
import { Retries } from "../connection/retries";
import { clockIn } from "../text/format";
import type { Ack, Cancel, Choose, Decide, Me, Message, Error as Refusal } from "../wire/generated";
import { go, openThread } from "./address";
import { Attachments, type Uploaded } from "./attachments";
import { Follower } from "./follower";
import type { Identity } from "./identity";
import { Notifications } from "./notifications";
import { Ratings } from "./ratings";
import { stored } from "./stored";
import { Threads } from "./threads";

type Options = Pick<Message, "reader" | "call" | "uploads" | "on" | "in_place_of">;
type Reply = Omit<Decide, "id" | "thread"> | Omit<Choose, "id" | "thread">;

/** Everything that a signed-in tab knows, and all that it can do. */
export class Session {
  readonly threads: Threads;
  readonly link: Link;
  readonly attachments: Attachments;
  readonly ratings: Ratings;
  readonly notifications: Notifications;
  readonly follower = signal<Follower | null>(null);
  /** The address names a thread that does not exist, or is someone else's. */
  readonly missing = signal(false);
  readonly notice = signal("");
  readonly me: Signal<Me>;
  private readonly outbox: Outbox;
  private readonly retries = new Retries();
  /** Nothing acknowledges these, and a refusal names only the thread. */
  private cancels: { frame: Cancel; at: number }[] = [];
  private readonly acknowledged = signal<(Outgoing & { seq: number; turn: string })[]>([]);
  private readonly drafts: Signal<Record<string, string>>;
  private readonly newPlace = stored("sessionStorage", "new", newKey());
  /** The server pushes what turns do. A change made over HTTP is passed on to this browser's other tabs here. */
  private readonly tabs = new BroadcastChannel("benchside");
  readonly visible = signal(!document.hidden);

  constructor(
    readonly api: Api,
    readonly identity: Identity,
    dial: () => WebSocket,
    me: Me,
  ) {
    this.me = signal(me);
    const tellOtherTabs = () => this.tabs.postMessage("changed");
    this.threads = new Threads(api, tellOtherTabs);
    this.ratings = new Ratings(api, tellOtherTabs);
    this.attachments = new Attachments(api, stored("sessionStorage", `files.${me.user}`, {}));
    this.notifications = new Notifications(api, (thread) => thread === openThread.value && document.hasFocus());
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
      if (document.hidden) return;
      this.link.connect();
      if (this.link.state.value === "open") this.refresh();
    };
    addEventListener("online", wake, events);
    document.addEventListener("visibilitychange", wake, events);
    this.tabs.addEventListener("message", () => this.refresh(), events);
    const unfollow = openThread.subscribe((thread) => this.follow(thread));
    const unmark = effect(() => {
      const follower = this.follower.value;
      if (follower && this.visible.value) this.threads.markSeen(follower.thread, follower.log.seq.value);
    });
    const stopRenewing = this.identity.start();
    // A socket is served only until the token that opened it expires.
    const undial = computed(() => this.identity.token).subscribe((token) => token && this.link.redial());
    return () => {
      events.abort();
      stopRenewing();
      undial();
      this.retries.clear();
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

  send(text: string, options: Options = {}, files?: Uploaded[]): void {
    const frame: Message = { type: "message", id: newKey(), thread: openThread.value, text: text.toWellFormed() };
    this.submit({ ...frame, ...options }, files);
  }

  sendDraft(): void {
    const { draft, place } = this;
    const files = this.attachments.ready(place);
    this.draft = "";
    this.attachments.keep(place, []);
    this.send(draft.trim(), { uploads: files.map(({ id }) => id) }, files);
  }

  attach(files: File[]): void {
    try {
      this.attachments.add(this.place, files);
      this.notice.value = "";
    } catch (error) {
      this.notice.value = messageOf(error);
    }
  }

  /** The message that started a turn of the open thread, with the files and the call that the log does not show. */
  messageOf(turn: string): Promise<Message> {
    return this.api.call(["threads", this.place, "messages", turn]);
  }

  /** Asks a turn's message again, so that words such as "those" mean what they meant then. */
  async retry(turn: string, changes: Options = {}): Promise<void> {
    const place = this.place;
    const { text, uploads, on, reader, call } = await this.messageOf(turn);
    if (place === this.place) this.send(text, { uploads, on, reader, call, in_place_of: turn, ...changes });
  }

  /** Opens a new thread that holds the open one up to this turn. The same key gives the same thread. */
  async fork(turn: string, key: string): Promise<void> {
    const place = this.place;
    const thread = await this.api.fork(place, { id: key, turn });
    this.threads.changed(thread);
    if (place === this.place) go(thread.id);
  }

  /** Why the server turned down what this tab last sent for an approval or a question. */
  refusalOf(card: string): string {
    const isFor = (frame: Request) =>
      (frame.type === "choose" && frame.question === card) || (frame.type === "decide" && frame.approval === card);
    const sent = this.acknowledged.value.findLast(({ frame }) => isFor(frame));
    if (!sent || this.unlogged.some(isFor)) return "";
    const turn = this.follower.value?.log.turns.value.findLast(({ id }) => id === sent.turn);
    return turn?.items.find((item) => item.card === "problem")?.message ?? "";
  }

  reply(reply: Reply): void {
    if (openThread.value) this.submit({ ...reply, id: newKey(), thread: openThread.value });
  }

  /** Stops a turn or a run. */
  cancel(what: { turn: string } | { run: string }): void {
    const thread = openThread.value;
    if (thread) this.sendCancel({ type: "cancel", thread, ...what });
  }

  /** Runs work whose failure the user should hear of. */
  attempt(work: Promise<unknown>): Promise<unknown> {
    return work.catch((error) => {
      this.notice.value = messageOf(error);
    });
  }

  private sendCancel(frame: Cancel): void {
    if (this.link.send(frame)) this.cancels = [...this.recentCancels, { frame, at: Date.now() }];
    else this.notice.value = "Nothing was stopped, because there is no connection. Try again when it is back.";
  }

  private get recentCancels() {
    return this.cancels.filter(({ at }) => Date.now() - at < SILENCE_MS);
  }

  /** Runs work that the user did not ask for, and again if a limit refuses it. */
  private background(name: string, work: () => Promise<unknown>): void {
    work().catch((error) => {
      const wait = error instanceof ApiError ? error.retryAfter : 0;
      if (wait) this.retries.add(name, wait, () => this.background(name, work));
      else this.notice.value = messageOf(error);
    });
  }

  private submit(frame: Request, files?: Uploaded[]): void {
    this.notice.value = "";
    this.outbox.add({ place: this.place, frame, files });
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
      if (thread) void this.lookUp(thread);
    });
  }

  private async lookUp(thread: string): Promise<void> {
    try {
      this.threads.changed(await this.api.thread(thread));
      if (thread === openThread.value) await this.ratings.load(thread);
    } catch (error) {
      if (!(error instanceof ApiError) || thread !== openThread.value) return;
      if (error.retryAfter) this.retries.add("thread", error.retryAfter, () => this.lookUp(thread));
      if (error.status === 404) {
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
    this.refresh();
    void this.notifications.look();
    // A restarted server may have gained or lost its model.
    this.background("me", () => this.api.me().then((me) => (this.me.value = me)));
  }

  private refresh(): void {
    this.background("threads", () => this.threads.load());
    if (openThread.value) void this.lookUp(openThread.value);
  }

  private received(frame: Incoming): void {
    batch(() => {
      if (frame.type === "ack") this.accepted(frame);
      if (frame.type === "error") this.refused(frame);
      if (frame.type === "thread") this.threads.changed(frame.thread);
    });
    if (frame.type === "thread") void this.notifications.look();
    if (!("thread" in frame)) return;
    const thread = frame.type === "thread" ? frame.thread.id : frame.thread;
    if (thread === this.follower.value?.thread) this.follower.value.receive(frame);
  }

  private accepted(ack: Ack): void {
    const sent = this.outbox.settle(ack.id, ack);
    if (!sent) return;
    const recent = this.acknowledged.value.filter(({ place }) => place === ack.thread);
    this.acknowledged.value = [...recent, { ...sent, place: ack.thread, seq: ack.seq, turn: ack.turn }];
    if (sent.place === this.place && sent.place !== ack.thread) {
      this.keepDraft(ack.thread, this.draft);
      this.draft = "";
      this.attachments.move(sent.place, ack.thread);
      go(ack.thread);
    } else if (ack.thread !== openThread.value) {
      this.link.send({ type: "unsubscribe", thread: ack.thread });
    }
  }

  private refused({ id, thread, code, message, retry_after: wait }: Refusal): void {
    // The server closes an expired socket, and the next one sends all again.
    if (code === "unauthorized" || (wait && id && this.outbox.isRepeat(id))) return;
    const sent = id ? this.outbox.settle(id) : undefined;
    if (wait && !sent) {
      if (!id) this.sendAgain(thread, wait);
      return;
    }
    if (sent?.frame.type === "message") {
      this.keepDraft(sent.place, [sent.frame.text, this.drafts.value[sent.place]].filter(Boolean).join("\n\n"));
      this.attachments.keep(sent.place, [...(sent.files ?? []), ...this.attachments.ready(sent.place)]);
    }
    if (!sent && thread) {
      if (thread !== this.follower.value?.thread) return;
      void this.lookUp(thread);
    }
    // The notice stays, so a time of day serves better than the server's count of seconds.
    const why = wait
      ? `${message.replace(/ Try again in [^.]*\.$/, "")} You can send it again at ${clockIn(wait)}.`
      : message;
    this.notice.value = sent ? `Not sent. ${why}` : why;
  }

  /** A refusal does not say which frame it was, and each of these is harmless to repeat. */
  private sendAgain(thread: string | null, wait: number): void {
    if (!thread) {
      for (const type of ["watch", "ping"] as const) this.retries.add(type, wait, () => this.link.send({ type }));
      return;
    }
    for (const { frame } of this.recentCancels.filter(({ frame }) => frame.thread === thread)) {
      this.retries.add(JSON.stringify(frame), wait, () => this.sendCancel(frame));
    }
    if (thread === this.follower.value?.thread) this.retries.add("log", wait, () => this.follower.value?.subscribe());
  }
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This view needs a SessionContext.");
  return session;
}
