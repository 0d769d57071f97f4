import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../connection/api";
import { useSession } from "../state/session";
import { Icon } from "../views/Icon";

export interface Loaded<Value> {
  value?: Value;
  problem?: string;
  retry(): void;
}

/** Keeps the last value while the next loads, and tries a failed load again when the connection comes back. */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[]): Loaded<Value> {
  const isOnline = useSession().link.state.value === "open";
  const [state, setState] = useState<Omit<Loaded<Value>, "retry">>({});
  const [tries, setTries] = useState(0);
  const retry = () => {
    setState(({ value }) => ({ value }));
    setTries((before) => before + 1);
  };
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setState({ value }),
      (error) => isCurrent && setState(({ value }) => ({ value, problem: messageOf(error) })),
    );
    return () => {
      isCurrent = false;
    };
  }, [...inputs, tries]);
  useEffect(() => {
    if (isOnline && state.problem) retry();
  }, [isOnline]);
  return { ...state, retry };
}

export function Failed({ text, retry }: { text: string; retry?: () => void }) {
  return (
    <p class="failure inset" role="alert">
      {text}{" "}
      {retry && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  );
}

export function Loading({ text }: { text: string }) {
  return (
    <p class="placeholder">
      <Icon name="arc" /> {text}
    </p>
  );
}
