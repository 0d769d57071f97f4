import type { Nodes, Parents, Table } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

// With these off, HTML and link definitions are ordinary text, and nothing that was written is hidden.
const OPTIONS = {
  extensions: [gfmTable(), { disable: { null: ["htmlFlow", "htmlText", "definition"] } }],
  mdastExtensions: [gfmTableFromMarkdown()],
};
const DEEPEST = 40;
const TAGS: Partial<Record<Nodes["type"], string>> = {
  paragraph: "p",
  blockquote: "blockquote",
  emphasis: "em",
  strong: "strong",
  listItem: "li",
};

export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => {
    try {
      return element(fromMarkdown(text, OPTIONS), 0);
    } catch {
      return <p class="verbatim">{text}</p>;
    }
  }, [text]);
  return <div class="markdown">{content}</div>;
}

function inside(node: Parents, depth: number): ComponentChildren {
  if (depth > DEEPEST) throw new RangeError("Nested too deeply to lay out.");
  return node.children.map((child) => element(child, depth + 1));
}

function element(node: Nodes, depth: number): ComponentChildren {
  switch (node.type) {
    case "heading":
      return h(`h${Math.min(6, node.depth + 2)}`, null, inside(node, depth));
    case "list":
      return node.ordered ? <ol start={node.start ?? 1}>{inside(node, depth)}</ol> : <ul>{inside(node, depth)}</ul>;
    case "inlineCode":
      return <code>{node.value}</code>;
    case "code":
      return <pre>{node.value}</pre>;
    case "break":
      return <br />;
    case "thematicBreak":
      return <hr />;
    case "link":
      return link(node.url, inside(node, depth));
    case "image":
      return `[image not loaded: ${node.alt || node.url}]`;
    case "table":
      return table(node, depth);
  }
  if (!("children" in node)) return "value" in node ? node.value : null;
  const tag = TAGS[node.type];
  return tag ? h(tag, null, inside(node, depth)) : inside(node, depth);
}

function link(url: string, words: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(url)) return words;
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {words}
    </a>
  );
}

function table({ children, align }: Table, depth: number): ComponentChildren {
  const [head, ...body] = children.map((row, at) => {
    const cells = row.children.map((cell, column) =>
      h(at === 0 ? "th" : "td", { class: align?.[column] === "right" ? "number" : undefined }, inside(cell, depth)),
    );
    return h("tr", null, cells);
  });
  return (
    <div class="grid">
      <table>
        <thead>{head}</thead>
        <tbody>{body}</tbody>
      </table>
    </div>
  );
}
