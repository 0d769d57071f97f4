const PATHS = {
  plus: "M8 3v10M3 8h10",
  cross: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3 6-7",
  dash: "M4 8h8",
  circle: "M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9",
  arc: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  pause: "M6 4v8M10 4v8",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  send: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  stop: "M4.5 4.5h7v7h-7z",
  download: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  pencil: "M3 13l.5-3 7.5-7.5L13.5 5 6 12.5z",
  bin: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  clip: "M13 7.5l-5 5a3.2 3.2 0 0 1-4.5-4.5l5-5a2.1 2.1 0 0 1 3 3l-5 5a1 1 0 0 1-1.5-1.5l4.5-4.5",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  bell: "M3 11.5h10L12 10V6.5a4 4 0 0 0-8 0V10zM7 14h2",
  again: "M13 8a5 5 0 1 1-1.7-3.8L13 5.7M13 2.5v3.2H9.8",
  fork: "M8 14V9L3.5 3M8 9l4.5-6M3 6V2.5h3.5M13 6V2.5H9.5",
  good: "M5 7l2.5-4.5C9 2.5 9.3 3.5 9 5l-.3 1.5h4.8v2L12 13.5H5zM5 7H2.5v6.5H5",
  bad: "M5 9l2.5 4.5C9 13.5 9.3 12.5 9 11l-.3-1.5h4.8v-2L12 2.5H5zM5 9H2.5V2.5H5",
  graph: "M6.5 2h3v3h-3zM2 11h3v3H2zM11 11h3v3h-3zM7.2 5L4 11M8.8 5l3.2 6M5 12.5h6",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 3v10",
  flow: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9",
  person: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M3 13.5c0-5 10-5 10 0",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
