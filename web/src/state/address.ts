import { signal } from "@preact/signals";
import { stored } from "./stored";

export const linkToken = stored("localStorage", "token", "");
export const openThread = signal<string | null>(null);

export function addressOf(thread: string | null): string {
  return thread ? `#${new URLSearchParams({ thread })}` : location.pathname + location.search;
}

export function go(thread: string | null, how: "pushState" | "replaceState" = "pushState"): void {
  if (how === "replaceState" || thread !== openThread.peek()) history[how](null, "", addressOf(thread));
  openThread.value = thread;
}

/** Reads `#thread=` and `#token=`, now and on every change, and takes the token out of the address bar. */
export function followAddress(): void {
  const read = () => {
    const fields = new URLSearchParams(location.hash.slice(1));
    go(fields.get("thread") || null, "replaceState");
    linkToken.value = fields.get("token") || linkToken.peek();
  };
  read();
  addEventListener("popstate", read);
}
