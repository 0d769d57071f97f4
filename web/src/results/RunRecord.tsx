import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../state/session";
import { duration } from "../text/format";
import type { Run } from "../wire/generated";
import { Failed, useLoaded } from "./loading";
import { runLog } from "./requests";

const LOG_LINES = 200;
const POLL_MS = 3000;
const NEAR_END_PIXELS = 24;

export function RunLog({ run, isLive }: { run: Run; isLive: boolean }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Log</summary>
      {isOpen && <Tail key={run.id} run={run} isLive={isLive} />}
    </details>
  );
}

function Tail({ run, isLive }: { run: Run; isLive: boolean }) {
  const session = useSession();
  const box = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  const log = useLoaded(() => runLog(session.api, run.id, LOG_LINES), [run.id, isLive]);
  const isWatched = isLive && session.visible.value && !log.problem;
  // Each answer starts the next wait, so that slow ones cannot pile up.
  useEffect(() => {
    if (!isWatched || !log.value) return;
    const timer = setTimeout(log.retry, POLL_MS);
    return () => clearTimeout(timer);
  }, [isWatched, log.value]);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [log.value]);
  return (
    <>
      <section
        class="tail"
        ref={box}
        aria-label={`Log of ${run.name}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
        }}
      >
        <pre aria-live="off">{log.value ? log.value.text || "Nothing has been logged." : "Loading…"}</pre>
      </section>
      {log.problem && <Failed text={`The log could not be loaded. ${log.problem}`} retry={log.retry} />}
      <small>Up to the last {LOG_LINES} lines</small>
    </>
  );
}

export function RunRecord({ run }: { run: Run }) {
  const pairs = (values: object) =>
    Object.entries(values)
      .filter(([, value]) => value !== null)
      .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join("\n");
  const facts = {
    Submitted: new Date(run.created_at).toLocaleString(),
    "Ended after": run.ended_at && duration((Date.parse(run.ended_at) - Date.parse(run.created_at)) / 1000),
    Engine: run.engine,
    Resumes: run.resumes,
    "Rerun of": run.rerun_of,
    Tags: run.tags.join(", "),
    Parameters: pairs(run.parameters),
    "Inputs (SHA-256)": pairs(run.inputs),
    Versions: pairs(run.versions),
  };
  return (
    <details>
      <summary>Parameters and versions</summary>
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd class="verbatim">{value}</dd>
            </div>
          ))}
      </dl>
    </details>
  );
}
