import { type Chunk, FRAME_BYTES } from "../wire/generated";

// Inside a chunk, a UTF-16 unit of JSON text takes at most 3 bytes.
const UNITS_PER_CHUNK = Math.floor((FRAME_BYTES - 300) / 3);

/** The frame itself if it fits, or else its chunk frames. */
export function split(frame: string, id: string): string[] {
  if (new TextEncoder().encode(frame).length <= FRAME_BYTES) return [frame];
  const pieces: string[] = [];
  for (let start = 0; start < frame.length; ) {
    let end = start + UNITS_PER_CHUNK;
    const splitsPair = (frame.codePointAt(end - 1) ?? 0) > 0xffff;
    if (splitsPair) end -= 1;
    pieces.push(frame.slice(start, end));
    start = end;
  }
  return pieces.map((data, index) => JSON.stringify({ type: "chunk", id, index, count: pieces.length, data }));
}

/** Puts frames together from chunks that may come twice or in any order. */
export class Joiner {
  private readonly partial = new Map<string, Map<number, string>>();

  add(chunk: Chunk): string | null {
    const pieces = this.partial.get(chunk.id) ?? new Map<number, string>();
    this.partial.set(chunk.id, pieces.set(chunk.index, chunk.data));
    if (pieces.size < chunk.count) return null;
    this.partial.delete(chunk.id);
    return Array.from({ length: chunk.count }, (_, index) => pieces.get(index)).join("");
  }
}
