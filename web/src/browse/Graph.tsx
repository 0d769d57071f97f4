import { Failed, useLoaded } from "../results/loading";
import { useSession } from "../state/session";
import { count } from "../text/format";
import { Working } from "../views/TurnView";
import type { GraphSchema } from "../wire/generated";
import { Ask } from "./asking";
import { Listing } from "./Listing";

export function Graph({ name }: { name: string }) {
  const { api } = useSession();
  const { value, problem, retry } = useLoaded(() => api.call<GraphSchema>(["graphs", name]), [name]);
  if (problem) return <Failed text={`The schema cannot be shown. ${problem}`} retry={retry} />;
  if (!value) return <Working text="Loading the schema" />;
  const explain = (type: string) => (
    <Ask
      name={type}
      text={`Explain ${type} in ${name}`}
      call={{ agent: "kg", tool: "explain", arguments: { types: [type], graph: name } }}
    />
  );
  return (
    <>
      <Listing
        title="Kinds of node"
        heads={["Label", "Nodes", "For example", "Properties"]}
        rows={value.nodes}
        words={({ label, description }) => `${label} ${description}`}
        cells={({ label, description, ...node }) => [
          <>
            {explain(label)} <small>{description}</small>
          </>,
          count(node.count),
          node.samples.slice(0, 3).join("; "),
          node.properties.join(", "),
        ]}
      />
      <Listing
        title="Relationships"
        heads={["From", "Type", "To", "Edges", "Properties"]}
        rows={value.edges}
        words={({ source, type, target, description }) => `${source} ${type} ${target} ${description}`}
        cells={({ source, type, target, description, ...edge }) => [
          source,
          <>
            {explain(type)} <small>{description}</small>
          </>,
          target,
          count(edge.count),
          edge.properties.join(", "),
        ]}
      />
    </>
  );
}
