// As the server's reader finds a block, except that the last may still be open.
const FENCED = /(`{3,})(?:[\w+#-]*[ \t]*\r?\n)?([\s\S]*?)(\1|$)/g;

export function isInFence(before: string): boolean {
  return [...before.matchAll(FENCED)].at(-1)?.[3] === "";
}

/** A message's words and its closed blocks of code, in order. */
export function partsOf(text: string): { isCode: boolean; text: string }[] {
  const parts = [];
  let at = 0;
  for (const { 0: whole, 2: code = "", 3: closing, index } of text.matchAll(FENCED)) {
    if (!closing || !code.trim()) continue;
    parts.push({ isCode: false, text: text.slice(at, index).trim() }, { isCode: true, text: code.trimEnd() });
    at = index + whole.length;
  }
  return [...parts, { isCode: false, text: text.slice(at).trim() }].filter((part) => part.text);
}

/** Inside a block of code, Enter starts a new line. */
export function sends({ key, shiftKey, currentTarget }: KeyboardEvent): boolean {
  const { value, selectionStart } = currentTarget as HTMLTextAreaElement;
  return key === "Enter" && !shiftKey && !isInFence(value.slice(0, selectionStart));
}
