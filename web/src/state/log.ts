import { batch, signal } from "@preact/signals";
import type { Card, Delta, Ending, LogEvent, Logged, ProgressCard, TextMessageChunkEvent } from "../wire/generated";

export interface AgentMessage {
  card: "message";
  id: string;
  agent: string;
  text: string;
}

export type Item = AgentMessage | Exclude<Card, ProgressCard>;

export interface Turn {
  id: string;
  /** Null when no one asked: a run's result came back. */
  question: string | null;
  /** "loose" holds a run card whose own turn has not been logged yet. */
  phase: "queued" | "running" | "ended" | "loose";
  /** It settled an approval or question of an earlier turn, so its words mean nothing alone. */
  isReply: boolean;
  items: Item[];
  progress: ProgressCard | null;
  ending: Ending | null;
}

interface Stream {
  agent: string;
  deltas: Map<number, string>;
}

/** One thread's events, put in order and folded into turns. A turn is a new object whenever it changes. */
export class ThreadLog {
  readonly turns = signal<Turn[]>([]);
  readonly seq = signal(0);
  /** The first replay has ended. */
  readonly loaded = signal(false);
  private highest = 0;
  private readonly early = new Map<number, Logged>();
  private readonly logged = new Map<string, Turn>();
  private readonly shown = new Map<string, Turn>();
  private readonly homes = new Map<string, string>();
  /** The labels of each open question's forms. */
  private readonly forms = new Map<string, string[]>();
  private readonly covered = new Map<string, number>();
  private readonly streams = new Map<string, Map<string, Stream>>();

  /** Events are known to exist that have not been folded. */
  get behind(): boolean {
    return this.highest > this.seq.peek();
  }

  expect(seq: number): void {
    this.highest = Math.max(this.highest, seq);
  }

  add(frame: Logged): void {
    if (frame.seq <= this.seq.peek()) return;
    this.expect(frame.seq);
    this.early.set(frame.seq, frame);
    batch(() => {
      for (let next = this.takeNext(); next; next = this.takeNext()) {
        this.fold(next.turn, next.event as unknown as LogEvent);
        this.seq.value = next.seq;
      }
      this.publish();
    });
  }

  stream({ turn, index, event }: Delta): void {
    const { messageId, name, delta } = event as unknown as TextMessageChunkEvent;
    if (!messageId || this.logged.get(turn)?.phase === "ended") return;
    const messages = this.streams.get(turn) ?? new Map<string, Stream>();
    const stream = messages.get(messageId) ?? { agent: name ?? "", deltas: new Map() };
    stream.deltas.set(index, delta ?? "");
    this.streams.set(turn, messages.set(messageId, stream));
    this.shown.delete(turn);
    this.publish();
  }

  private takeNext(): Logged | undefined {
    const seq = this.seq.peek() + 1;
    const next = this.early.get(seq);
    this.early.delete(seq);
    return next;
  }

  private fold(turn: string | null, event: LogEvent): void {
    if (event.type === "ACTIVITY_SNAPSHOT") {
      this.foldCard(turn, event.content as unknown as Card);
    } else if (turn === null) {
      return;
    } else if (event.type === "TEXT_MESSAGE_CHUNK") {
      this.foldText(turn, event);
    } else if (event.type === "RUN_STARTED") {
      this.edit(turn).phase = "running";
    } else if (event.type === "RUN_FINISHED") {
      Object.assign(this.edit(turn), { phase: "ended", progress: null, ending: event.result });
      this.streams.delete(turn);
    }
  }

  private foldText(turn: string, { messageId, role, name, delta, metadata }: TextMessageChunkEvent): void {
    const id = messageId ?? turn;
    if (role === "user") {
      const asked = this.edit(turn);
      asked.question = (asked.question ?? "") + (delta ?? "");
      // A form that is refused leaves its question as it was, so no card shows that this was a reply.
      asked.isReply ||= [...this.forms.values()].flat().includes(asked.question);
      return;
    }
    if (typeof metadata?.deltas === "number") this.covered.set(id, metadata.deltas);
    append(this.edit(this.homeOf(id, turn)).items, { card: "message", id, agent: name ?? "", text: delta ?? "" });
  }

  private foldCard(turn: string | null, card: Card): void {
    if (card.card === "progress") {
      if (turn !== null && this.logged.get(turn)?.phase !== "ended") this.edit(turn).progress = card;
      return;
    }
    // A run may report before the step that started it is logged. Its card moves once that step is.
    const loose = `loose:${card.id}`;
    if (turn !== null && this.logged.delete(loose)) this.homes.delete(card.id);
    const home = this.edit(this.homeOf(card.id, turn ?? loose));
    if (home.id === loose) home.phase = "loose";
    const at = home.items.findIndex((item) => item.id === card.id);
    home.items[at < 0 ? home.items.length : at] = card;
    if (card.card === "question") {
      const open = card.options.filter(({ form }) => form && !card.closed).map(({ label }) => label);
      this.forms.set(card.id, open);
    }
    const settles = card.card === "approval" || card.card === "question";
    if (settles && turn !== null && home.id !== turn) this.edit(turn).isReply = true;
  }

  private homeOf(item: string, turn: string): string {
    const home = this.homes.get(item) ?? turn;
    this.homes.set(item, home);
    return home;
  }

  private edit(id: string): Turn {
    const turn = this.logged.get(id) ?? emptyTurn(id);
    this.logged.set(id, turn);
    this.shown.delete(id);
    return turn;
  }

  private publish(): void {
    this.turns.value = Array.from(this.logged.values(), (turn) => {
      const shown = this.shown.get(turn.id) ?? this.withDeltas(turn);
      this.shown.set(turn.id, shown);
      return shown;
    });
  }

  private withDeltas(turn: Turn): Turn {
    const items = [...turn.items];
    for (const [id, { agent, deltas }] of this.streams.get(turn.id) ?? []) {
      let text = "";
      for (let index = this.covered.get(id) ?? 0; deltas.has(index); index++) text += deltas.get(index);
      if (text) append(items, { card: "message", id, agent, text });
    }
    return { ...turn, items };
  }
}

function emptyTurn(id: string): Turn {
  return { id, question: null, phase: "queued", isReply: false, items: [], progress: null, ending: null };
}

function append(items: Item[], piece: AgentMessage): void {
  const at = items.findIndex((item) => item.id === piece.id);
  const before = items[at];
  if (before?.card === "message") items[at] = { ...before, text: before.text + piece.text };
  else items.push(piece);
}
