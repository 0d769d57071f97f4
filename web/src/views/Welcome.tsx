import { Failed } from "../results/loading";
import { browsing, type Entry, entriesOf, isBuiltIn, KINDS, type Kind, useCatalogue } from "../state/catalogue";
import { useSession } from "../state/session";
import { Icon, type IconName } from "./Icon";
import { Working } from "./TurnView";

const OPENER = "What can you do?";
const MOST_NAMES = 6;
const MOST_QUESTIONS = 3;
const PANELS: { kind: Kind; icon: IconName; empty?: string }[] = [
  { kind: "graph", icon: "graph", empty: "None yet. Load one with “benchside kg load”." },
  { kind: "atlas", icon: "table", empty: "None yet. Drop a CSV or Excel file here, and ask to import it." },
  { kind: "pipeline", icon: "flow", empty: "None is available." },
  { kind: "agent", icon: "circle" },
];

export function Welcome() {
  const session = useSession();
  const { value, problem, retry } = useCatalogue();
  const entries = value ? entriesOf(value) : [];
  const isAsking = !value?.agents && !problem;
  return (
    <div class="first">
      <h2>What would you like to find out?</h2>
      <p class="quiet">Each answer says how your question was read, and where its data came from.</p>
      {problem && <Failed text={`What is connected cannot be listed. ${problem}`} retry={retry} />}
      {!value && !problem && <Working text="Looking at what is connected" />}
      <div class="panels">
        {value &&
          PANELS.map(({ kind, icon, empty }) => {
            const own = entries.filter((entry) => entry.kind === kind);
            const troubled = value.agents?.filter(
              ({ name, trouble }) => trouble && KINDS[kind].agent === (isBuiltIn(name) ? name : ""),
            );
            if (!empty && own.length === 0 && !troubled?.length) return null;
            const isWaiting = isAsking && (own.length > 0 || kind === "pipeline");
            return (
              <section key={kind} aria-label={KINDS[kind].title}>
                <div>
                  <h3>
                    <Icon name={icon} /> {KINDS[kind].title}
                  </h3>
                  <Names entries={own} />
                </div>
                <div class="tries">
                  {isWaiting && <Working text="Finding questions to try" />}
                  {own.length === 0 && !isWaiting && !problem && !troubled?.length && <p class="quiet">{empty}</p>}
                  {troubled?.map(({ name, trouble }) => (
                    <p key={name} class="failure">
                      The {name} agent is not available now. {trouble}
                    </p>
                  ))}
                  {inTurns(own).map((question) => (
                    <button key={question} type="button" onClick={() => session.send(question)}>
                      {question} <Icon name="right" />
                    </button>
                  ))}
                </div>
              </section>
            );
          })}
      </div>
      <p class="model quiet">
        {session.me.value.has_model ? (
          <>
            <strong>A model is connected.</strong> It takes the questions that the local reader is not sure of.
          </>
        ) : (
          <>
            <strong>No model is connected.</strong> The local reader answers direct questions, and asks when it is not
            sure. Start the server with <code>OPENAI_API_KEY</code> set, and a model also reads freer wording, writes
            queries and summarises.
          </>
        )}{" "}
        <button type="button" class="link" onClick={() => session.send(OPENER)}>
          {OPENER}
        </button>
      </p>
    </div>
  );
}

function Names({ entries }: { entries: Entry[] }) {
  const show = (entry?: Entry) => {
    browsing.value = entry ?? "first";
  };
  return (
    <p class="names">
      {entries.slice(0, MOST_NAMES).map((entry) => (
        <button key={entry.name} type="button" title={entry.description} onClick={() => show(entry)}>
          {entry.name}
        </button>
      ))}
      {entries.length > MOST_NAMES && (
        <button type="button" onClick={() => show(entries[MOST_NAMES])}>
          {entries.length - MOST_NAMES} more
        </button>
      )}
    </p>
  );
}

/** One question from each entry before a second from any. */
function inTurns(entries: Entry[]): string[] {
  const rounds = Array.from({ length: MOST_QUESTIONS }, (_, at) =>
    entries.flatMap(({ questions }) => questions[at] ?? []),
  );
  return [...new Set(rounds.flat())].slice(0, MOST_QUESTIONS);
}
