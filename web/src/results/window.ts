export const ROW_PIXELS = 34;
export const VISIBLE_ROWS = 10;

export interface RowSize {
  pixels: number;
  visible: number;
}

export const ONE_LINE: RowSize = { pixels: ROW_PIXELS, visible: VISIBLE_ROWS };
export const THREE_LINES: RowSize = { pixels: 68, visible: 7 };
const SPARE_ROWS = 10;
// Browsers cannot lay out much more, so beyond it a pixel of scrolling stands for several.
const MOST_PIXELS = 8_000_000;

export interface RowWindow {
  /** The rows to lay out, and the blank pixels around them. */
  first: number;
  end: number;
  above: number;
  below: number;
  /** The first row in sight. */
  top: number;
}

export function windowAt(scrolled: number, total: number, { pixels, visible } = ONE_LINE): RowWindow {
  const height = Math.min(total * pixels, MOST_PIXELS);
  const range = Math.max(height - visible * pixels, 0);
  const at = Math.min(Math.max(scrolled, 0), range);
  const row = range && (at / range) * (total - visible);
  const first = Math.max(Math.floor(row) - Math.min(SPARE_ROWS, Math.floor(at / pixels)), 0);
  const above = Math.max(Math.round(at - (row - first) * pixels), 0);
  const fitting = Math.ceil((height - above) / pixels);
  const end = Math.min(Math.floor(row) + visible + SPARE_ROWS, total, first + fitting);
  return { first, end, above, below: Math.max(height - above - (end - first) * pixels, 0), top: Math.round(row) };
}
