import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FRAME_BYTES } from "../wire/generated";
import { split } from "./chunks";
import { type Incoming, Link, PING_MS, SILENCE_MS } from "./link";
import { Outbox, RESEND_MS, type Request } from "./outbox";
import { Retries } from "./retries";

class FakeSocket {
  sent: string[] = [];
  onopen?: () => void;
  onclose?: () => void;
  onmessage?: (event: { data: string }) => void;
  send = (text: string) => this.sent.push(text);
  close() {}
}

function connect() {
  const sockets: FakeSocket[] = [];
  const frames: Incoming[] = [];
  const dial = () => sockets[sockets.push(new FakeSocket()) - 1] as unknown as WebSocket;
  const link = new Link(dial, { opened() {}, closed() {}, received: (frame) => frames.push(frame) });
  link.connect();
  const socket = sockets[0] as FakeSocket;
  socket.onopen?.();
  return { link, socket, sockets, frames };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test.each(["a", '"', "\u0001", "遺", "🧬", "a🧬"])("a large frame of %j goes in chunks that fit and rejoin", (unit) => {
  const frame = { type: "error", message: unit.repeat(50_000) };
  const chunks = split(JSON.stringify(frame), "k".repeat(100));
  for (const chunk of chunks) {
    expect(new TextEncoder().encode(chunk).length).toBeLessThanOrEqual(FRAME_BYTES);
    expect(JSON.parse(chunk).data.isWellFormed()).toBe(true);
  }
  const { socket, frames } = connect();
  for (const data of [chunks[1] as string, ...chunks.toReversed()]) socket.onmessage?.({ data });
  expect(frames).toEqual([frame]);
});

test("a quiet socket is pinged, and replaced when no answer comes", () => {
  const { link, socket, sockets } = connect();
  socket.onmessage?.({ data: '{"type":"pong"}' });
  socket.sent = [];
  vi.advanceTimersByTime(PING_MS);
  expect([socket.sent, link.state.value]).toEqual([['{"type":"ping"}'], "open"]);
  vi.advanceTimersByTime(SILENCE_MS + 500);
  expect(sockets).toHaveLength(2);
});

test("reconnecting backs off to a ceiling, and ends when stopped", () => {
  const { link, sockets } = connect();
  const waits = Array.from({ length: 10 }, () => {
    const before = Date.now();
    sockets.at(-1)?.onclose?.();
    vi.advanceTimersToNextTimer();
    return Date.now() - before;
  });
  expect(waits[0]).toBeLessThanOrEqual(500);
  expect(waits[9]).toBeGreaterThanOrEqual(4999);
  expect(Math.max(...waits)).toBeLessThanOrEqual(10_000);
  link.stop();
  vi.runAllTimers();
  expect(sockets).toHaveLength(11);
});

function outboxWith(...places: string[]) {
  const sent: Request[] = [];
  const outbox = new Outbox((frame) => sent.push(frame) > 0);
  for (const [at, place] of places.entries()) outbox.add({ place, frame: { type: "message", id: `${at}`, text: "x" } });
  const ack = (id: string, thread: string) => outbox.settle(id, { type: "ack", id, thread, turn: id, seq: 1 });
  return { outbox, ack, sent: () => sent.map(({ id, thread }) => [id, thread]) };
}

test("an unacknowledged request is sent again with the same id until it is settled", () => {
  const { outbox, sent } = outboxWith("new");
  vi.advanceTimersByTime(RESEND_MS);
  outbox.settle("0");
  vi.runAllTimers();
  expect(sent().map(([id]) => id)).toEqual(["0", "0"]);
});

test("a second message joins the thread that the first one made, and another new thread does not", () => {
  const { ack, sent } = outboxWith("new", "new", "other");
  for (const id of ["0", "0", "1"]) ack(id, "made");
  expect(sent()).toEqual([
    ["0", undefined],
    ["1", "made"],
    ["2", undefined],
  ]);
});

test("two frames that are retried together get through a limit that refills one at a time", () => {
  const retries = new Retries();
  let freeAt = Date.now() + 5000;
  let isThrough = false;
  const send = (name: string) => {
    const wait = (freeAt - Date.now()) / 1000;
    if (wait > 0) return refused(Math.ceil(wait));
    freeAt += 5000;
    isThrough = name === "ping";
  };
  const refused = (wait: number) => {
    for (const name of ["watch", "ping"]) retries.add(name, wait, () => send(name));
  };
  refused(5);
  vi.advanceTimersByTime(120_000);
  expect([isThrough, vi.getTimerCount()]).toEqual([true, 0]);
});
