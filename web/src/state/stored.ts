import { signal } from "@preact/signals";

/** A value that survives a reload and, in localStorage, is shared by tabs. If storage is off or full, it is only held. */
export function stored<Value>(area: "localStorage" | "sessionStorage", name: string, start: Value) {
  const key = `benchside.${name}`;
  const read = (): Value => {
    try {
      return JSON.parse(window[area].getItem(key) ?? "null") ?? start;
    } catch {
      return start;
    }
  };
  const value = signal(read());
  value.subscribe((current) => {
    try {
      window[area].setItem(key, JSON.stringify(current));
    } catch {}
  });
  /** Takes up another tab's change without waiting for its event. */
  const reread = () => {
    value.value = read();
  };
  addEventListener("storage", (event) => event.key === key && reread());
  return Object.assign(value, { reread });
}
