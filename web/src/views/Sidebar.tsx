import { useRef } from "preact/hooks";
import { addressOf, openThread } from "../state/address";
import { browsing } from "../state/catalogue";
import { useSession } from "../state/session";
import { when } from "../text/format";
import { Account } from "./Account";
import { Icon } from "./Icon";

const TYPING_PAUSE_MS = 200;

export function Sidebar({ onLeave }: { onLeave(): void }) {
  const session = useSession();
  const { threads } = session;
  const { listed } = threads;
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);
  const search = (query: string) => {
    threads.query.value = query;
    clearTimeout(pause.current);
    pause.current = setTimeout(() => session.attempt(threads.load()), TYPING_PAUSE_MS);
  };
  const startThread = () => {
    session.newThread();
    onLeave();
  };
  const browse = (what: "first" | "runs") => {
    browsing.value = what;
    onLeave();
  };
  return (
    <nav class="sidebar" id="threads" aria-label="Threads">
      <p class="brand">
        <img src="icon.svg" alt="" /> Benchside
      </p>
      <button type="button" onClick={startThread}>
        <Icon name="plus" /> New thread
      </button>
      <div class="places">
        <button type="button" onClick={() => browse("first")}>
          <Icon name="table" /> Browse
        </button>
        <button type="button" onClick={() => browse("runs")}>
          <Icon name="flow" /> Runs
        </button>
      </div>
      <input
        type="search"
        aria-label="Search threads"
        placeholder="Search threads"
        value={threads.query.value}
        onInput={(event) => search(event.currentTarget.value)}
      />
      <ul>
        {listed?.map((thread) => {
          const isOpen = thread.id === openThread.value;
          return (
            <li key={thread.id}>
              <a href={addressOf(thread.id)} title={thread.title} aria-current={isOpen && "page"} onClick={onLeave}>
                <span class="title">{thread.title}</span>
                {!isOpen && threads.isUnread(thread) && <span class="unread" role="img" aria-label="Unread" />}
                <small>{when(thread.updated_at)}</small>
              </a>
            </li>
          );
        })}
        {listed?.length === 0 && <li class="none">{threads.query.value ? "No thread matches." : "No threads yet."}</li>}
        {threads.hasMore.value && (
          <li>
            <button type="button" class="plain" onClick={() => session.attempt(threads.load(true))}>
              Show older threads
            </button>
          </li>
        )}
      </ul>
      <Account />
      <small class="reader">{session.me.value.has_model ? "Model connected" : "Local reader, no model"}</small>
    </nav>
  );
}
