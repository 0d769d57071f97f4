import { render } from "preact-render-to-string";
import { expect, test } from "vitest";
import { legible } from "./format";
import { Markdown } from "./Markdown";

const html = (text: string) => render(<Markdown text={text} />);

test.each(["<script>alert(1)</script>", "a <img src=x onerror=alert(1)> b", "<!-- aside -->"])(
  "%s stays text",
  (text) => {
    expect(html(text)).toContain(`<p>${text.replaceAll("<", "&lt;")}</p>`);
  },
);

test.each(["javascript:alert(1)", "JaVa&#115;cript:alert(1)", "data:text/html,x", "#token=x", "//example.org"])(
  "%s is not a link",
  (url) => expect(html(`[words](${url})`)).toContain("<p>words</p>"),
);

test("a web link opens apart from the page", () => {
  expect(html("[HPO](https://example.org/a)")).toMatch(/<a href="https:\/\/example.org\/a".*rel="noopener noreferrer"/);
});

test("an image is named and not loaded", () => {
  expect(html("![plot](https://example.org/a.png)")).toContain("<p>[image not loaded: plot]</p>");
});

test("escaped names and formulas read as they were written", () => {
  expect(html("HLA-B\\*57\\*01 \\& ~cell~ p < 0.05")).toContain("HLA-B*57*01 &amp; ~cell~ p &lt; 0.05");
});

test("tables and emphasis become elements", () => {
  expect(html("| gene | n |\n|---|--:|\n| **FBN1** | 2 |")).toContain(
    '<td><strong>FBN1</strong></td><td class="number">2',
  );
});

test("text nested too deeply is shown as it is", () => {
  expect(html(`${">".repeat(200)} deep`)).toContain(`${">".repeat(200)} deep`);
});

test.each([
  [2200, "2200"],
  [0.5, "0.5"],
  [-4.56789012, "-4.568"],
  [12345.6789, "12345.7"],
  [1.23456789e-132, "1.235e-132"],
  [1e-8, "1e-8"],
  [0.9999999, "1.000"],
])("%d is shown as %s", (value, shown) => expect(legible(value)).toBe(shown));
