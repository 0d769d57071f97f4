import { useSession } from "../state/session";

const OPENER = "What can you do?";

export function Welcome() {
  const session = useSession();
  return (
    <div class="welcome">
      <h2>What would you like to find out?</h2>
      <p>
        Query a knowledge graph, explore a table or run a pipeline. Each answer says how your question was read and
        where its data came from.
      </p>
      <button type="button" class="primary" onClick={() => session.say(OPENER)}>
        {OPENER}
      </button>
      {session.me.value.has_model ? (
        <p class="model">
          <strong>A model is connected.</strong> It takes the questions that the local reader is not sure of.
        </p>
      ) : (
        <p class="model">
          <strong>No model is connected.</strong> The local reader answers direct questions, and asks when it is not
          sure. For open-ended ones, start the server with <code>OPENAI_API_KEY</code> set.
        </p>
      )}
    </div>
  );
}
