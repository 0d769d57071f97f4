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
