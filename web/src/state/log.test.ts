import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { ClientFrame, Delta, Logged } from "../wire/generated";
import { Follower, GAP_MS, REPLAY_MS } from "./follower";
import { ThreadLog } from "./log";

type Event = Logged["event"];

const said = (delta: string) => ({ type: "TEXT_MESSAGE_CHUNK", role: "user", delta });
const text = (delta: string, deltas?: number, messageId = "m") => ({
  type: "TEXT_MESSAGE_CHUNK",
  role: "assistant",
  messageId,
  delta,
  metadata: { deltas },
});
const card = (kind: string, id: string, state = "") => ({
  type: "ACTIVITY_SNAPSHOT",
  content: { card: kind, id, state },
});
const STARTED = { type: "RUN_STARTED" };
const FINISHED = { type: "RUN_FINISHED", result: { status: "answered" } };

const logged = (seq: number, turn: string | null, event: Event): Logged => ({
  type: "event",
  thread: "t",
  seq,
  turn,
  event,
});
const delta = (index: number, words: string): Delta => ({
  type: "delta",
  thread: "t",
  turn: "a",
  index,
  event: text(words),
});

function logOf(...events: [string | null, Event][]): ThreadLog {
  const log = new ThreadLog();
  for (const [at, [turn, event]] of events.entries()) log.add(logged(at + 1, turn, event));
  return log;
}

const seen = (log: ThreadLog) =>
  log.turns.value.map(({ question, items }) => [
    question,
    ...items.map((item) => ("text" in item ? item.text : "state" in item && item.state)),
  ]);

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("events that come twice and out of order are folded once, in order", () => {
  const frames = [said("q"), STARTED, text("one "), text("two")].map((event, at) => logged(at + 1, "a", event));
  const log = new ThreadLog();
  for (const at of [3, 0, 3, 2, 0, 1, 2]) log.add(frames[at] as Logged);
  expect(seen(log)).toEqual([["q", "one two"]]);
  expect(log.behind).toBe(false);
});

test("each answer stands under its own question", () => {
  const log = logOf(["a", said("1")], ["b", said("2")], ["a", text("first")], ["b", text("second", 0, "n")]);
  expect(seen(log)).toEqual([
    ["1", "first"],
    ["2", "second"],
  ]);
});

test("deltas show only while contiguous, and never twice once the log covers them", () => {
  const log = logOf(["a", said("q")], ["a", STARTED]);
  for (const frame of [delta(0, "A"), delta(2, "C"), delta(0, "A")]) log.stream(frame);
  expect(seen(log)).toEqual([["q", "A"]]);
  log.add(logged(3, "a", text("AB", 2)));
  expect(seen(log)).toEqual([["q", "ABC"]]);
  log.stream(delta(1, "B"));
  expect(seen(log)).toEqual([["q", "ABC"]]);
});

test("unlogged deltas and progress go when the turn ends, and late ones are ignored", () => {
  const log = logOf(["a", said("q")], ["a", STARTED], ["a", text("A", 1)], ["a", card("progress", "p")]);
  log.stream(delta(1, "B"));
  expect(log.turns.value[0]?.progress?.id).toBe("p");
  log.add(logged(5, "a", FINISHED));
  log.stream(delta(1, "B"));
  expect(seen(log)).toEqual([["q", "A"]]);
  expect(log.turns.value[0]?.progress).toBeNull();
});

test("a card is replaced where it first stood, and the turn that settled it is a reply", () => {
  const log = logOf(
    ["a", card("approval", "x", "pending")],
    ["b", said("yes")],
    ["b", card("approval", "x", "approved")],
  );
  expect(seen(log)).toEqual([[null, "approved"], ["yes"]]);
  expect(log.turns.value.map((turn) => turn.isReply)).toEqual([false, true]);
});

test("a run that reports before its step is logged ends up in that step's turn", () => {
  const log = logOf(["a", said("go")], [null, card("run", "r", "QUEUED")], ["a", card("run", "r", "QUEUED")]);
  log.add(logged(4, null, card("run", "r", "RUNNING")));
  expect(seen(log)).toEqual([["go", "RUNNING"]]);
});

function follow() {
  const asked: unknown[] = [];
  const follower = new Follower("t", (frame: ClientFrame) => asked.push("after" in frame && frame.after) > 0);
  follower.subscribe();
  const synced = (seq: number, more = false) => follower.receive({ type: "synced", thread: "t", seq, more });
  return { asked, follower, synced };
}

test("a long replay is asked for page by page", () => {
  const { asked, follower, synced } = follow();
  follower.receive(logged(1, "a", said("q")));
  synced(1, true);
  expect([asked, follower.log.loaded.value]).toEqual([[0, 1], false]);
  synced(1);
  expect(follower.log.loaded.value).toBe(true);
});

test("a gap is asked for again only if it stays open", () => {
  const { asked, follower, synced } = follow();
  synced(0);
  for (const seq of [2, 1]) follower.receive(logged(seq, "a", STARTED));
  vi.advanceTimersByTime(GAP_MS);
  expect(asked).toEqual([0]);
  follower.receive(logged(4, "a", FINISHED));
  vi.advanceTimersByTime(GAP_MS);
  expect(asked).toEqual([0, 2]);
});

test("a replay that never ends is asked for again", () => {
  const { asked } = follow();
  vi.advanceTimersByTime(REPLAY_MS);
  expect(asked).toEqual([0, 0]);
});
