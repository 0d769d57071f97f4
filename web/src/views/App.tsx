import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Api, ApiError, loadConfig, messageOf } from "../connection/api";
import { token } from "../state/address";
import { Session, SessionContext } from "../state/session";
import { Working } from "./TurnView";
import { Workspace } from "./Workspace";

const RETRY_MS = 3000;

export function App() {
  if (token.value) return <SignedIn key={token.value} secret={token.value} />;
  return <SignIn title="Open Benchside with its link" />;
}

function SignedIn({ secret }: { secret: string }) {
  const [session, setSession] = useState<Session | null>(null);
  const [refused, setRefused] = useState(false);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    if (session || refused) return;
    let retry: ReturnType<typeof setTimeout> | undefined;
    const attempt = () =>
      signIn(secret, () => setRefused(true)).then(setSession, (error) => {
        if (error instanceof ApiError && error.status === 401) return;
        setProblem(messageOf(error));
        retry = setTimeout(attempt, RETRY_MS);
      });
    void attempt();
    return () => clearTimeout(retry);
  }, [secret, session, refused]);
  useEffect(() => (refused ? undefined : session?.start()), [session, refused]);

  if (refused) return <SignIn title="This link is no longer accepted" />;
  if (!session) {
    return (
      <Door>
        <Working text={problem ? `${problem} Trying again…` : "Connecting"} />
      </Door>
    );
  }
  return (
    <SessionContext.Provider value={session}>
      <Workspace />
    </SessionContext.Provider>
  );
}

async function signIn(secret: string, refused: () => void): Promise<Session> {
  if (!/^[!-~]+$/.test(secret)) {
    refused();
    throw new ApiError("A token is made of ASCII letters, digits and signs.", 401);
  }
  const config = await loadConfig();
  const api = new Api(config.api, secret, refused);
  const socket = new URL(config.socket);
  socket.searchParams.set("token", secret);
  return new Session(api, () => new WebSocket(socket), await api.me());
}

function SignIn({ title }: { title: string }) {
  const [pasted, setPasted] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    token.value = new URLSearchParams(pasted.split("#")[1]?.trim()).get("token") ?? pasted.trim();
  };
  return (
    <Door>
      <h1>{title}</h1>
      <p>
        When it starts, <code>benchside up</code> prints a link that carries your access token. Open that link, or paste
        it here.
      </p>
      <form class="actions" onSubmit={submit}>
        <input
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          autocomplete="off"
          required
          value={pasted}
          onInput={(event) => setPasted(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Continue
        </button>
      </form>
    </Door>
  );
}

function Door({ children }: { children: ComponentChildren }) {
  return (
    <main class="door">
      <p class="brand">
        <img src="icon.svg" alt="" /> Benchside
      </p>
      {children}
    </main>
  );
}
