import { useLayoutEffect, useRef } from "preact/hooks";
import { Failed, useLoaded } from "../results/loading";
import { browsing } from "../state/catalogue";
import { Icon } from "./Icon";
import { Working } from "./TurnView";

/** A dialog over the thread, so that a question asked from it goes there. */
export function Browse() {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { value: loaded, problem } = useLoaded(() => import("../browse/Browser"), []);
  const closed = () => {
    browsing.value = null;
  };
  return (
    <dialog ref={dialog} class="browse" aria-label="Browse" onClose={closed}>
      <header>
        <h2>Browse</h2>
        <small class="wide">Click a question, or a name in a table, to ask about it.</small>
        <button type="button" class="plain" aria-label="Close" onClick={() => dialog.current?.close()}>
          <Icon name="cross" />
        </button>
      </header>
      {loaded && <loaded.default />}
      {problem && <Failed text="This part of the page could not be loaded." retry={() => location.reload()} />}
      {!loaded && !problem && <Working text="Loading" />}
    </dialog>
  );
}
