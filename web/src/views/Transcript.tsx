import { useLayoutEffect, useRef } from "preact/hooks";
import type { Request } from "../connection/outbox";
import { isExpansion } from "../results/edges";
import type { Turn } from "../state/log";
import { useSession } from "../state/session";
import { counted } from "../text/format";
import { Said } from "./Said";
import { TurnView, Working } from "./TurnView";
import { Welcome } from "./Welcome";

const NEAR_END_PIXELS = 60;
const TOP_MARGIN_PIXELS = 16;

const hasContent = (turn: Turn) => turn.question !== null || turn.items.length > 0 || turn.phase !== "ended";

export function Transcript() {
  const session = useSession();
  const log = session.follower.value?.log;
  const turns = log?.turns.value ?? [];
  const unlogged = session.unlogged;
  const { scroller, column } = useFollowing(unlogged.findLast((frame) => !isExpansion(frame))?.id);
  const isOffline = session.link.state.value === "lost";
  const isLoading = log !== undefined && !log.loaded.value;
  // The event that shows a message can come just before its ack.
  const last = turns.at(-1);
  const isNotYetShown = (frame: Request) =>
    isOffline || frame.type !== "message" || last?.phase !== "queued" || last.question !== frame.text;
  return (
    <div class="transcript" ref={scroller}>
      <div class="column" ref={column}>
        {!log && unlogged.length === 0 && <Welcome />}
        {isLoading && turns.length + unlogged.length === 0 && <Working text="Loading the thread" />}
        <div role="log" aria-label="Conversation" aria-busy={isLoading}>
          {turns.filter(hasContent).map((turn) => (
            <TurnView key={turn.id} turn={turn} />
          ))}
          {unlogged.filter(isNotYetShown).map((frame) => (
            <article key={frame.id} class="turn" data-phase="sending">
              {frame.type === "message" && (
                <Said text={frame.text || `Attached ${counted(frame.uploads?.length ?? 0, "file")}`} />
              )}
              <Working text={isOffline ? "This will be sent when the connection is back" : "Sending"} />
            </article>
          ))}
        </div>
      </div>
    </div>
  );
}

/**
 * Follows new content until the user scrolls up, and again once they reach the end or send something. A long result
 * is followed only as far as the top of its turn, so that it is read from the start.
 */
function useFollowing(lastSent: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const column = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (lastSent) following.current = true;
  }, [lastSent]);
  useLayoutEffect(() => {
    const box = scroller.current;
    const content = column.current;
    if (!box || !content) return;
    let previous = 0;
    const observer = new ResizeObserver(() => {
      const last = content.querySelector<HTMLElement>(".turn:last-child");
      if (!following.current || !last) return;
      const needsReply = last.querySelector('.approval[data-state="pending"], .question:not(:has(.form))');
      box.scrollTop = Math.max(box.scrollTop, needsReply ? box.scrollHeight : last.offsetTop - TOP_MARGIN_PIXELS);
      previous = box.scrollTop;
    });
    box.onscroll = () => {
      if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PIXELS) following.current = true;
      else if (box.scrollTop < previous) following.current = false;
      previous = box.scrollTop;
    };
    // Opening a query or a form must not move the page.
    box.onpointerdown = box.onkeydown = () => {
      following.current = false;
    };
    observer.observe(content);
    return () => observer.disconnect();
  }, []);
  return { scroller, column };
}
