import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** A canvas and a saved picture cannot use the style sheet's colours, so these repeat them. */
export const PALETTES = {
  light: {
    paper: "#ffffff",
    ink: "#1c2524",
    quiet: "#5b6764",
    line: "#e1e5e2",
    edge: "#a5afab",
    accent: "#17695f",
    // Okabe and Ito's colours, which stay distinct under colour blindness, and then a few more.
    series: [
      "#0072b2",
      "#d55e00",
      "#009e73",
      "#cc79a7",
      "#e69f00",
      "#56b4e9",
      "#7a5195",
      "#8c6d31",
      "#6b7573",
      "#a3a300",
    ],
  },
  dark: {
    paper: "#1b2021",
    ink: "#e3e9e7",
    quiet: "#9ba8a5",
    line: "#2d3536",
    edge: "#5f6c6c",
    accent: "#6ccbbb",
    series: [
      "#56a8e0",
      "#f0853c",
      "#35c49b",
      "#e096be",
      "#f0bb45",
      "#a5dcf7",
      "#b394d6",
      "#c2a266",
      "#9ba8a5",
      "#d6d65c",
    ],
  },
};

export type Palette = typeof PALETTES.light;

function currentPalette(): Palette {
  const [red = 0] = getComputedStyle(document.documentElement).color.match(/\d+/g) ?? [];
  return Number(red) > 128 ? PALETTES.dark : PALETTES.light;
}

export function usePalette(): Palette {
  const [palette, setPalette] = useState(currentPalette);
  useEffect(() => {
    const update = () => setPalette(currentPalette());
    const system = matchMedia("(prefers-color-scheme: dark)");
    const chosen = new MutationObserver(update);
    system.addEventListener("change", update);
    chosen.observe(document.documentElement, { attributes: true });
    return () => {
      system.removeEventListener("change", update);
      chosen.disconnect();
    };
  }, []);
  return palette;
}

/** It keeps its last width while the element is hidden. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry?.contentRect.width) setWidth(Math.floor(entry.contentRect.width));
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name.replace(/[^\p{L}\p{N}.+()-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
