// Generated from benchside.platform.protocol by `npm run types`. Do not edit.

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
  Runs?: Runs;
  Log?: Log;
  Catalogue?: Catalogue;
  GraphSchema?: GraphSchema;
  Completions?: Completions;
  ThreadFeedback?: ThreadFeedback;
  UploadTicket?: UploadTicket;
  AtlasDetail?: AtlasDetail;
  LogEvent?: LogEvent;
  ClientFrame?: ClientFrame;
  ThreadChange?: ThreadChange;
  NewFork?: NewFork;
  View?: View;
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
  /**
   * With `busy`, the seconds to wait before sending it again.
   */
  retry_after: number | null;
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
  /**
   * All but a file have columns and rows.
   */
  kind: "table" | "chart" | "subgraph" | "file";
  /**
   * Its short name within the thread: a1, a2 and so on.
   */
  label: string;
  title: string;
  /**
   * `user` for a file that the user attached, or a list that they pasted.
   */
  agent: string;
  source: Source | null;
  query: Query | null;
  /**
   * How it was made, in plain sentences for a paper.
   */
  method: string;
  columns: string[];
  rows: (string | number | boolean | null)[][];
  total: number;
  entities: EntityColumn[];
  /**
   * What the order of the rows means, if it is a ranking.
   */
  ranking: string | null;
  subsets: Subset[];
  /**
   * A chart's Vega-Lite. Its data set `rows` is the rows.
   */
  spec: {
    [k: string]: unknown;
  } | null;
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
  /**
   * The graph database or Postgres schema that it ran in.
   */
  database: string;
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
 * Rows of a table that can be asked for by name, as in "the upregulated genes". They keep the table's order.
 */
export interface Subset {
  name: string;
  /**
   * What exactly it holds.
   */
  says: string;
  words: string[];
  /**
   * All must hold.
   */
  where: unknown[][];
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
  call: Correctable | null;
}
/**
 * The call that a reading came to. To correct it, send it back, changed, as a message's `call`.
 */
export interface Correctable {
  tool: string;
  arguments: {
    [k: string]: unknown;
  };
  slots: Slot[];
  alternatives: Alternative[];
}
/**
 * One value of a call.
 */
export interface Slot {
  /**
   * The keys and positions that lead to it in the arguments.
   */
  path: (string | number)[];
  label: string;
  value: string | number | boolean;
  /**
   * If it must be one of a few.
   */
  options: (string | number | boolean)[];
  /**
   * It names a thing, in the user's words.
   */
  is_name: boolean;
}
/**
 * Something else that a name may have meant, and the whole arguments that ask about it.
 */
export interface Alternative {
  label: string;
  arguments: {
    [k: string]: unknown;
  };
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
  /**
   * `ended` in a fork, if it was still pending at the turn that was forked.
   */
  state: "pending" | "approved" | "refused" | "changed" | "ended";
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
  curator: boolean;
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
  /**
   * Where each row stands in the whole table, counted from 0.
   */
  positions: number[];
  offset: number;
  total: number;
}
export interface Link {
  url: string;
}
export interface Runs {
  runs: Run[];
  total: number;
}
export interface Run {
  id: string;
  /**
   * Its short name among its owner's runs: r1, r2 and so on.
   */
  name: string;
  thread: string;
  title: string;
  pipeline: string;
  state: "QUEUED" | "INITIALIZING" | "RUNNING" | "COMPLETE" | "EXECUTOR_ERROR" | "SYSTEM_ERROR" | "CANCELED";
  message: string;
  steps: JobStep[];
  tags: string[];
  priority: number;
  /**
   * The id of the run card that it shares with the rest of its batch.
   */
  batch: string | null;
  rerun_of: string | null;
  resumes: string | null;
  parameters: {
    [k: string]: unknown;
  };
  /**
   * The SHA-256 of each input file.
   */
  inputs: {
    [k: string]: string;
  };
  /**
   * The SHA-256 of the pipeline's folder, zipped.
   */
  workflow: string | null;
  engine: string | null;
  /**
   * Those of its tools, once it has finished.
   */
  versions: {
    [k: string]: string;
  };
  created_at: string;
  ended_at: string | null;
  outputs_deleted_at: string | null;
}
export interface Log {
  text: string;
}
export interface Catalogue {
  sources: Connected[];
  /**
   * Null until a worker has asked them about these sources.
   */
  agents: AgentOffers[] | null;
  /**
   * If not, a worker is bringing `agents` up to date: ask again in a moment.
   */
  fresh: boolean;
}
export interface Connected {
  /**
   * `graph`, `atlas` or `dataset`.
   */
  kind: string;
  name: string;
  title: string;
  version: string;
  credit: string;
  licence: string;
}
export interface AgentOffers {
  name: string;
  description: string;
  /**
   * Why it cannot work now.
   */
  trouble: string | null;
  offers: Offered[];
}
export interface Offered {
  name: string;
  description: string;
  /**
   * They can be sent as they are.
   */
  questions: string[];
}
export interface GraphSchema {
  description: string;
  nodes: NodeSchema[];
  edges: EdgeSchema[];
}
export interface NodeSchema {
  label: string;
  count: number;
  description: string;
  properties: string[];
  samples: string[];
}
export interface EdgeSchema {
  type: string;
  source: string;
  target: string;
  count: number;
  description: string;
  properties: string[];
}
export interface Completions {
  completions: Completion[];
}
export interface Completion {
  text: string;
  /**
   * The end of what was typed.
   */
  replaces: string;
  /**
   * A node's label, or `column`.
   */
  type: string;
  source: string;
  /**
   * The other name that matched, if `text` did not.
   */
  synonym: string | null;
}
export interface ThreadFeedback {
  feedback: Feedback[];
}
export interface Feedback {
  turn: string;
  /**
   * Null takes it back, with its comment.
   */
  rating: ("good" | "bad") | null;
  comment: string;
}
export interface UploadTicket {
  id: string;
  url: string;
  headers: {
    [k: string]: string;
  };
}
export interface AtlasDetail {
  name: string;
  version: string;
  title: string;
  description: string;
  credit: string;
  licence: string;
  visibility: "private" | "workspace";
  mine: boolean;
  tables: TableDetail[];
  joins: Join[];
  notes: string[];
}
export interface TableDetail {
  name: string;
  row: string;
  rows: number;
  row_plural: string;
  description: string;
  key: string | null;
  coverage: ("known" | "inferred") | null;
  columns: ColumnDetail[];
}
export interface ColumnDetail {
  name: string;
  header: string;
  type: "text" | "integer" | "number" | "boolean" | "date";
  title: string;
  description: string;
  words: string[];
  unit: string;
  entity: string;
  category: boolean;
  censored_by: string | null;
  events: (boolean | number | string)[];
  missing: number;
  distinct: number | null;
  distinct_over: number | null;
  low: boolean | number | string | null;
  high: boolean | number | string | null;
  values: ValueCount[];
}
export interface ValueCount {
  value: boolean | number | string;
  label: string;
  count: number;
}
/**
 * Each row of `table` belongs to the one row of `parent` whose key equals `column`.
 */
export interface Join {
  table: string;
  column: string;
  parent: string;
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
  /**
   * Completed uploads to attach.
   *
   * @maxItems 100
   */
  uploads?: string[];
  /**
   * Make this call. `text` is then only shown, never read.
   */
  call?: ToolCall | null;
  /**
   * A turn that this retries or edits. Words such as “those” then mean what they meant in that turn.
   */
  in_place_of?: string | null;
}
/**
 * It is checked like any call, and one that writes or computes still waits for an approval.
 */
export interface ToolCall {
  agent: string;
  tool: string;
  arguments?: {
    [k: string]: unknown;
  };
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
/**
 * Sending the same `id` and `turn` again gives the same fork.
 */
export interface NewFork {
  id: string;
  /**
   * An ended turn. By default, the last one.
   */
  turn?: string | null;
}
/**
 * Numbers sort before text, and missing values last either way. Ties keep the table's order.
 */
export interface View {
  /**
   * Text that some cell of the row contains.
   */
  search?: string;
  /**
   * @maxItems 20
   */
  filters?: ColumnFilter[];
  sort?: number | null;
  descending?: boolean;
}
/**
 * Text is compared whatever its case. Both bounds are included, and only a number can be within them.
 */
export interface ColumnFilter {
  /**
   * Counted from 0.
   */
  column: number;
  contains?: string;
  low?: number | null;
  high?: number | null;
}

export const FRAME_BYTES = 32768;
export const MESSAGE_CHARACTERS = 100000;
export const COMMENT_CHARACTERS = 4000;
