import { useEffect, useState } from "preact/hooks";
import { Api, ApiError, type Config, loadConfig, messageOf } from "../connection/api";
import { linkToken } from "../state/address";
import { type Identity, linkIdentity, SignIn } from "../state/identity";
import { Session, SessionContext } from "../state/session";
import { Entrance, Waiting } from "./Door";
import { Workspace } from "./Workspace";

const RETRY_SECONDS = 3;

interface Site {
  config: Config;
  signIn?: SignIn;
}

export function App() {
  const { value: site, problem } = useInsisting(loadSite);
  if (!site) return <Waiting problem={problem} />;
  const identity = linkToken.value ? linkIdentity(linkToken.value) : site.signIn?.identity;
  if (!identity) return <Entrance signIn={site.signIn} />;
  return <SignedIn key={identity.key} site={site} identity={identity} />;
}

async function loadSite(): Promise<Site> {
  const config = await loadConfig();
  return { config, signIn: config.sign_in && (await SignIn.load(config.sign_in)) };
}

function SignedIn({ site, identity }: { site: Site; identity: Identity }) {
  const [refused, setRefused] = useState<{ token: string; reason: string }>();
  // Another tab's sign-in brings a new token, which lets this tab in again.
  if (refused?.token === identity.token) {
    return <Entrance signIn={site.signIn} refused={{ identity, reason: refused.reason }} />;
  }
  const onRefused = (token: string, reason: string) => setRefused({ token, reason });
  return <Connected config={site.config} identity={identity} wasRefused={!!refused} onRefused={onRefused} />;
}

interface ConnectedProps {
  config: Config;
  identity: Identity;
  wasRefused: boolean;
  onRefused(token: string, reason: string): void;
}

function Connected({ config, identity, wasRefused, onRefused }: ConnectedProps) {
  const { value: session, problem } = useInsisting(async () => {
    const api = new Api(config.api, identity, onRefused, wasRefused);
    const dial = () => {
      const address = new URL(config.socket);
      address.searchParams.set("token", identity.token);
      return new WebSocket(address);
    };
    return new Session(api, identity, dial, await api.me());
  });
  useEffect(() => session?.start(), [session]);
  if (!session) return <Waiting problem={problem} />;
  return (
    <SessionContext.Provider value={session}>
      <Workspace />
    </SessionContext.Provider>
  );
}

/** Tries until it works, or the view is gone. */
function useInsisting<Value>(work: () => Promise<Value>) {
  const [state, setState] = useState<{ value?: Value; problem?: string }>({});
  useEffect(() => {
    let retry: ReturnType<typeof setTimeout> | undefined;
    let isGone = false;
    const attempt = () =>
      work().then(
        (value) => setState({ value }),
        (error) => {
          if (isGone) return;
          setState({ problem: messageOf(error) });
          retry = setTimeout(attempt, Math.max(RETRY_SECONDS, error instanceof ApiError ? error.retryAfter : 0) * 1000);
        },
      );
    void attempt();
    return () => {
      isGone = true;
      clearTimeout(retry);
    };
  }, []);
  return state;
}
