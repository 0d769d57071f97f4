import { expect, test } from "vitest";
import { isInFence, partsOf } from "./fences";

test.each([
  ["Run `x`", false],
  ["Run ```", true],
  ["Run\n```python\nif x:", true],
  ["```\nx\n```", false],
  ["```x``` and\n```\ny", true],
  ["````\nprint('```')", true],
])("after %j, whether a fence is open is %s", (text, isOpen) => expect(isInFence(text)).toBe(isOpen));

test("code keeps its lines and indentation, and an open fence stays words", () => {
  expect(partsOf("Run\n```python\n  a\n\n    b\n```\nthen ```c")).toEqual([
    { isCode: false, text: "Run" },
    { isCode: true, text: "  a\n\n    b" },
    { isCode: false, text: "then ```c" },
  ]);
});
