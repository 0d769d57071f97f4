import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../state/session";
import { isInFence, sends } from "../text/fences";
import type { Completion, Completions } from "../wire/generated";

const TYPING_PAUSE_MS = 150;
const LOOKED_AT = 120;

/** The composer's text, with names to complete. Enter sends, unless the arrow keys have picked a name. */
export function MessageBox({ isInvalid, onSend }: { isInvalid: boolean; onSend(event: Event): void }) {
  const session = useSession();
  const { draft, place } = session;
  const box = useRef<HTMLTextAreaElement>(null);
  /** The text before the caret, while the user is typing at the end of a word. */
  const [typed, setTyped] = useState("");
  const [found, setFound] = useState<{ typed: string; completions: Completion[] }>();
  const [active, setActive] = useState(-1);
  const isCurrent = typed !== "" && found?.typed === typed && draft.startsWith(typed);
  const options = isCurrent ? found.completions : [];

  useLayoutEffect(() => {
    // On a phone, focus would raise the keyboard over the thread.
    if (place && !matchMedia("(pointer: coarse)").matches) box.current?.focus();
  }, [place]);

  useEffect(() => {
    if (!typed || session.link.state.peek() !== "open") return;
    let isWanted = true;
    const timer = setTimeout(async () => {
      const q = typed.slice(-LOOKED_AT).split("\n").at(-1)?.toWellFormed();
      const reply = await session.api.call<Completions>(["completions"], { q }).catch(() => null);
      if (isWanted && reply) setFound({ typed, ...reply });
    }, TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [typed, session]);

  const offer = (text: string) => {
    setTyped(text);
    setActive(-1);
  };
  const take = ({ text, replaces }: Completion) => {
    box.current?.setSelectionRange(typed.length - replaces.length, typed.length);
    // Unlike setting the value, this can be undone.
    document.execCommand("insertText", false, text);
    offer("");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey, isComposing } = event;
    const picked = options[active];
    if (isComposing || key === "Shift") return;
    if (options.length > 0 && !shiftKey && (key === "ArrowDown" || key === "ArrowUp")) {
      event.preventDefault();
      setActive(key === "ArrowDown" ? (active + 1) % options.length : (active <= 0 ? options.length : active) - 1);
    } else if (options[0] && !shiftKey && (key === "Tab" || (key === "Enter" && picked))) {
      event.preventDefault();
      take(picked ?? options[0]);
    } else {
      offer("");
      if (sends(event)) onSend(event);
    }
  };
  return (
    // ARIA allows no role on a textarea, so the combobox is the element around it.
    // biome-ignore lint/a11y/useFocusableInteractive: the textarea inside takes the focus
    <div class="typing" role="combobox" aria-label="Names" aria-expanded={options.length > 0} aria-controls="names">
      <textarea
        ref={box}
        id="message"
        aria-label="Message"
        aria-describedby="limit"
        aria-invalid={isInvalid}
        aria-autocomplete="list"
        aria-controls="names"
        aria-activedescendant={options[active] && `name-${active}`}
        placeholder="Ask a question, or drop a file"
        rows={2}
        class={draft.includes("```") ? "code" : undefined}
        spellcheck={!draft.includes("```")}
        value={draft}
        onInput={({ currentTarget: { value, selectionEnd } }) => {
          session.draft = value;
          const before = value.slice(0, selectionEnd);
          const endsWord = /[\p{L}\p{N}]$/u.test(before.slice(-2)) && !/[\p{L}\p{N}]/u.test(value.charAt(selectionEnd));
          offer(endsWord && !isInFence(before) ? before : "");
        }}
        onKeyDown={onKeyDown}
        onPointerDown={() => offer("")}
        onBlur={() => offer("")}
      />
      <div id="names" role="listbox" aria-label="Names that match" hidden={options.length === 0}>
        {Array.from(options.entries(), ([at, option]) => (
          <div
            key={at}
            id={`name-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === active}
            onMouseDown={(event) => {
              event.preventDefault();
              take(option);
            }}
          >
            <span>
              {option.text} {option.synonym && <small>also “{option.synonym}”</small>}
            </span>
            <small>
              {option.type} · {option.source}
            </small>
          </div>
        ))}
      </div>
      <span class="unseen" aria-live="polite">
        {options.length > 0 && `Names that match: ${options.length}. Arrow keys choose, and Tab completes.`}
      </span>
    </div>
  );
}
