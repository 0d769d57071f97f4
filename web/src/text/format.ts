import type { ArtifactCard } from "../wire/generated";

export type Cell = ArtifactCard["rows"][number][number];

/** Four significant digits. Whole numbers stay as they are, since many are identifiers. */
export function legible(value: number): string {
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e21) return String(value);
  if (size < 1e-3 || size >= 1e21) return shorter(value.toExponential(), value.toExponential(3));
  return shorter(String(value), size >= 1000 ? value.toFixed(1) : value.toPrecision(4));
}

function shorter(exact: string, rounded: string): string {
  return exact.length <= rounded.length ? exact : rounded;
}

export const count = (value: number) => value.toLocaleString("en");

export const counted = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function fileSize(bytes: number): string {
  if (bytes < 1000) return counted(bytes, "byte");
  const power = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return `${(bytes / 1000 ** power).toFixed(1)} ${["kB", "MB", "GB"][power - 1]}`;
}

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function when(moment: string): string {
  const date = new Date(moment);
  const now = new Date();
  if (date.toDateString() === now.toDateString()) return date.toLocaleTimeString([], { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString([], { day: "numeric", month: "short", year });
}

export function clockIn(seconds: number): string {
  return new Date(Date.now() + (seconds + 1) * 1000).toLocaleTimeString([], { timeStyle: "medium" });
}

export function sentenceCase(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
