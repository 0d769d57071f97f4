export const ROW_PIXELS = 34;
export const VISIBLE_ROWS = 10;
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

export function windowAt(scrolled: number, total: number): RowWindow {
  const height = Math.min(total * ROW_PIXELS, MOST_PIXELS);
  const range = Math.max(height - VISIBLE_ROWS * ROW_PIXELS, 0);
  const at = Math.min(Math.max(scrolled, 0), range);
  const row = range && (at / range) * (total - VISIBLE_ROWS);
  const first = Math.max(Math.floor(row) - Math.min(SPARE_ROWS, Math.floor(at / ROW_PIXELS)), 0);
  const above = Math.max(Math.round(at - (row - first) * ROW_PIXELS), 0);
  const fitting = Math.ceil((height - above) / ROW_PIXELS);
  const end = Math.min(Math.floor(row) + VISIBLE_ROWS + SPARE_ROWS, total, first + fitting);
  return { first, end, above, below: Math.max(height - above - (end - first) * ROW_PIXELS, 0), top: Math.round(row) };
}
