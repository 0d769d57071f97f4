export interface Point {
  x: number;
  y: number;
}

// About the room that a node and its label take.
const NODE_WIDTH = 84;
const NODE_HEIGHT = 44;
const ROOM_PER_NODE = 2 * NODE_WIDTH * NODE_HEIGHT;
const MOST_ROOM_PER_NODE = 40_000;
const ROUNDS = 40;

/** Turns a layout so that its longest axis lies along the frame's. */
export function turned(points: Point[], isWide: boolean): Point[] {
  const mean = (of: (point: Point) => number) => points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [left, top] = [mean(({ x }) => x), mean(({ y }) => y)];
  const covariance = mean(({ x, y }) => (x - left) * (y - top));
  const excess = mean(({ x, y }) => (x - left) ** 2 - (y - top) ** 2);
  const angle = Math.atan2(2 * covariance, excess) / 2 + (isWide ? 0 : Math.PI / 2);
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  return points.map(({ x, y }) => ({ x: x * cos + y * sin, y: y * cos - x * sin }));
}

/** A force layout is round and crowds its hubs. This gives it the frame's shape, and parts labels that would overlap. */
export function spread(points: Point[], width: number, height: number): Point[] {
  const room = Math.min(Math.max((width * height) / points.length, ROOM_PER_NODE), MOST_ROOM_PER_NODE);
  const scale = Math.sqrt((room * points.length) / (width * height));
  const span = (values: number[]) => Math.max(Math.max(...values) - Math.min(...values), NODE_WIDTH);
  const across = (scale * width) / span(points.map(({ x }) => x));
  const down = (scale * height) / span(points.map(({ y }) => y));
  const moved = points.map(({ x, y }) => ({ x: x * across, y: y * down }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, one] of moved.entries()) {
      for (const other of moved.slice(0, at)) {
        const [dx, dy] = [(one.x - other.x) / NODE_WIDTH, (one.y - other.y) / NODE_HEIGHT || 0.01];
        const distance = Math.hypot(dx, dy);
        if (distance >= 1) continue;
        const push = (1 - distance) / distance / 2;
        one.x += dx * push * NODE_WIDTH;
        one.y += dy * push * NODE_HEIGHT;
        other.x -= dx * push * NODE_WIDTH;
        other.y -= dy * push * NODE_HEIGHT;
      }
    }
  }
  return moved;
}
