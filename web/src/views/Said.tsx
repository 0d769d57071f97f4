import { partsOf } from "../text/fences";

/** The user's words, as they were typed. Only fenced code is set apart. */
export function Said({ text }: { text: string }) {
  const mayScroll = /^(.*\n){8}|^[\s\S]{300}/.test(text);
  return (
    <div class="said verbatim" tabIndex={mayScroll ? 0 : undefined}>
      {Array.from(partsOf(text).entries(), ([at, part]) => (part.isCode ? <pre key={at}>{part.text}</pre> : part.text))}
    </div>
  );
}
