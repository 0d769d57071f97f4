// Generated from benchside.protocol by `npm run types`. Do not edit.

export type ServerFrame = Ack | Logged | Delta | Synced | ThreadChanged | Error | Pong | Chunk;
export type Card =
  | ArtifactCard
  | ReadingCard
  | PlanCard
  | ApprovalCard
  | QuestionCard
  | ProgressCard
  | RunCard
  | ProblemCard
  | SuggestionsCard;
export type LogEvent = TextMessageChunkEvent | ActivitySnapshotEvent | RunStartedEvent | RunFinishedEvent;
export type ClientFrame = Message | Decide | Choose | Cancel | Subscribe | Unsubscribe | Watch | Ping | Chunk;

export interface Wire {
  ServerFrame?: ServerFrame;
  Card?: Card;
  Ending?: Ending;
  Me?: Me;
  Threads?: Threads;
  Rows?: Rows;
  Link?: Link;
  LogEvent?: LogEvent;
  ClientFrame?: ClientFrame;
  ThreadChange?: ThreadChange;
}
/**
 * The frame with this `id` is stored, and will be answered as this turn. The connection is now subscribed.
 */
export interface Ack {
  type: "ack";
  id: string;
  thread: string;
  turn: string;
  /**
   * The event that shows the user's words.
   */
  seq: number;
}
/**
 * An event of the log. `seq` has no gaps within a thread, but frames may come twice or out of order.
 */
export interface Logged {
  type: "event";
  thread: string;
  seq: number;
  turn: string | null;
  event: {
    [k: string]: unknown;
  };
}
/**
 * Streamed text that is not in the log yet. `index` counts from 0 within its message.
 */
export interface Delta {
  type: "delta";
  thread: string;
  turn: string;
  index: number;
  event: {
    [k: string]: unknown;
  };
}
/**
 * A replay reached `seq`. With `more`, subscribe again from there.
 */
export interface Synced {
  type: "synced";
  thread: string;
  seq: number;
  more: boolean;
}
export interface ThreadChanged {
  type: "thread";
  thread: Thread;
}
export interface Thread {
  id: string;
  title: string;
  seq: number;
  show_plans: boolean;
  created_at: string;
  updated_at: string;
}
/**
 * A frame was refused and had no effect. The connection stays open.
 */
export interface Error {
  type: "error";
  code: string;
  message: string;
  id: string | null;
  thread: string | null;
}
export interface Pong {
  type: "pong";
}
/**
 * A piece of a frame too large to send whole, in either direction. Join `data` by `index` and parse it.
 */
export interface Chunk {
  type: "chunk";
  id: string;
  index: number;
  count: number;
  data: string;
}
/**
 * A result. `rows` holds the first rows only; `total` is the true count.
 */
export interface ArtifactCard {
  card: "artifact";
  id: string;
  kind: "table" | "file";
  /**
   * Its short name within the thread: a1, a2 and so on.
   */
  label: string;
  title: string;
  agent: string;
  source: Source | null;
  query: Query | null;
  columns: string[];
  rows: (string | number | boolean | null)[][];
  total: number;
  entities: EntityColumn[];
  /**
   * What the order of the rows means, if it is a ranking.
   */
  ranking: string | null;
  file_name: string | null;
  media_type: string | null;
  size: number | null;
}
/**
 * Where a result's data came from.
 */
export interface Source {
  name: string;
  version: string;
  credit: string;
  licence: string;
}
/**
 * The statement that made a result.
 */
export interface Query {
  language: string;
  text: string;
  parameters: {
    [k: string]: unknown;
  };
}
/**
 * Says that a table's rows name things of one type, so that a later question can mean them by "those".
 */
export interface EntityColumn {
  /**
   * A singular noun, such as Gene.
   */
  type: string;
  id_column: string;
  /**
   * The system that the ids belong to, such as NCBIGene.
   */
  namespace: string;
  name_column: string | null;
}
/**
 * How a message was understood, shown before the results of that reading.
 */
export interface ReadingCard {
  card: "reading";
  id: string;
  agent: string;
  read_by: "local" | "model" | "user";
  says: string;
  notes: string[];
}
/**
 * Shown for plans of several steps.
 */
export interface PlanCard {
  card: "plan";
  id: string;
  steps: PlanStep[];
}
export interface PlanStep {
  name: string;
  agent: string;
  task: string;
  needs: string[];
  state: "pending" | "approval" | "waiting" | "done" | "asked" | "failed" | "skipped" | "cancelled";
}
/**
 * Waits for a `decide` frame that names its id. Its parameters never change: a change makes a new card.
 */
export interface ApprovalCard {
  card: "approval";
  id: string;
  agent: string;
  summary: string;
  details: {
    [k: string]: string;
  };
  parameters: {
    [k: string]: unknown;
  };
  /**
   * The steps that follow.
   */
  then: string[];
  state: "pending" | "approved" | "refused" | "changed";
}
/**
 * Answered by a `choose` frame, by typing an option's number, or by simply asking again.
 */
export interface QuestionCard {
  card: "question";
  id: string;
  agent: string;
  text: string;
  options: Option[];
  chosen: number | null;
  /**
   * It was answered, or its plan has ended.
   */
  closed: boolean;
}
/**
 * With a `form` (a JSON Schema of an object), choosing it needs values, for which `values` has a start.
 */
export interface Option {
  label: string;
  form: {
    [k: string]: unknown;
  } | null;
  values: {
    [k: string]: unknown;
  };
}
/**
 * What a step is doing. Of no interest once its turn has ended.
 */
export interface ProgressCard {
  card: "progress";
  id: string;
  agent: string;
  text: string;
}
export interface RunCard {
  card: "run";
  id: string;
  agent: string;
  title: string;
  state: "QUEUED" | "INITIALIZING" | "RUNNING" | "COMPLETE" | "EXECUTOR_ERROR" | "SYSTEM_ERROR" | "CANCELED";
  message: string;
  steps: JobStep[];
}
export interface JobStep {
  name: string;
  state: "waiting" | "running" | "done" | "failed" | "stopped";
}
export interface ProblemCard {
  card: "problem";
  id: string;
  agent: string;
  code: string;
  message: string;
}
/**
 * Questions that can be sent as they are.
 */
export interface SuggestionsCard {
  card: "suggestions";
  id: string;
  questions: string[];
}
/**
 * The `result` of RUN_FINISHED. Every acknowledged frame gets exactly one, even if its turn fails.
 */
export interface Ending {
  status: "answered" | "needs_input" | "failed" | "cancelled";
  agents: string[];
  plan: string | null;
  /**
   * The plan waits for a run, and a later turn will carry it on.
   */
  waiting: boolean;
  usage: Usage;
  usage_by_agent: {
    [k: string]: Usage;
  };
}
export interface Usage {
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  seconds: number;
}
export interface Me {
  user: string;
  has_model: boolean;
}
export interface Threads {
  threads: Thread[];
}
/**
 * May hold fewer rows than were asked for: go on from `offset + len(rows)` until `total`.
 */
export interface Rows {
  columns: string[];
  rows: (string | number | boolean | null)[][];
  offset: number;
  total: number;
}
export interface Link {
  url: string;
}
export interface TextMessageChunkEvent {
  type: "TEXT_MESSAGE_CHUNK";
  messageId: string | null;
  role: ("developer" | "system" | "assistant" | "user") | null;
  name: string | null;
  delta: string | null;
  metadata: {
    [k: string]: unknown;
  } | null;
}
export interface ActivitySnapshotEvent {
  type: "ACTIVITY_SNAPSHOT";
  content: {
    [k: string]: unknown;
  };
}
export interface RunStartedEvent {
  type: "RUN_STARTED";
}
export interface RunFinishedEvent {
  type: "RUN_FINISHED";
  result: unknown;
}
/**
 * With no `thread` it starts one. Sending the same `id` again changes nothing and gets the same ack.
 */
export interface Message {
  type: "message";
  id: string;
  thread?: string | null;
  text: string;
  /**
   * The graph or atlas to use.
   */
  on?: string | null;
  reader?: "auto" | "model";
}
/**
 * `change` replaces the given parameters and gets a new approval card.
 */
export interface Decide {
  type: "decide";
  id: string;
  thread: string;
  approval: string;
  decision: "approve" | "refuse" | "change";
  parameters?: {
    [k: string]: unknown;
  };
}
export interface Choose {
  type: "choose";
  id: string;
  thread: string;
  question: string;
  /**
   * Counted from 0.
   */
  option: number;
  values?: {
    [k: string]: unknown;
  };
}
/**
 * Stops the thread's current turn or, given a run card's id, that run.
 */
export interface Cancel {
  type: "cancel";
  thread: string;
  run?: string | null;
  /**
   * Stop this turn alone, and nothing if it has ended meanwhile.
   */
  turn?: string | null;
}
/**
 * Replays the events after `after`, sends `synced`, and from then on pushes new ones.
 */
export interface Subscribe {
  type: "subscribe";
  thread: string;
  after?: number;
}
export interface Unsubscribe {
  type: "unsubscribe";
  thread: string;
}
/**
 * Asks for a `thread` frame whenever a turn ends in any of the user's threads.
 */
export interface Watch {
  type: "watch";
}
export interface Ping {
  type: "ping";
}
export interface ThreadChange {
  title?: string | null;
  show_plans?: boolean | null;
}

export const FRAME_BYTES = 32768;
export const MESSAGE_CHARACTERS = 100000;
