import { useEffect, useId, useRef, useState } from "preact/hooks";
import { messageOf } from "../connection/api";
import { Icon } from "../views/Icon";
import { Choices } from "./Choices";
import { type Draft, fromDraft, toDraft, type Values } from "./draft";
import type { Field, Shape } from "./shape";

interface FormProps {
  shape: Shape;
  start: Values;
  action: string;
  busy: boolean;
  /** False for a form that opened by itself, while the user may be typing. */
  takesFocus?: boolean;
  /** The server's answer to what was last submitted. */
  refusal?: string;
  /** What it throws is shown under the fields. */
  onSubmit(values: Values): void;
  onCancel(): void;
}

export function Form({ shape, start, action, busy, takesFocus = true, refusal, onSubmit, onCancel }: FormProps) {
  const [draft, setDraft] = useState(() => toDraft(shape, start));
  const [problem, setProblem] = useState("");
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (takesFocus) form.current?.querySelector<HTMLElement>("input, select, button")?.focus();
  }, []);
  const edit = (next: Draft) => {
    setDraft(next);
    setProblem("");
  };
  const submit = (event: Event) => {
    event.preventDefault();
    try {
      setProblem("");
      onSubmit(fromDraft(shape, draft) as Values);
    } catch (error) {
      setProblem(messageOf(error));
    }
  };
  return (
    <form class="form" ref={form} onSubmit={submit}>
      <Control shape={shape} label="Values" draft={draft} onChange={edit} />
      {(problem || refusal) && (
        <p class="failure" role="alert">
          {problem || refusal}
        </p>
      )}
      <div class="actions">
        <button type="submit" class="primary" disabled={busy}>
          {action}
        </button>
        <button type="button" onClick={onCancel}>
          Back
        </button>
      </div>
    </form>
  );
}

interface Editing {
  draft: Draft;
  onChange(draft: Draft): void;
}

function Labelled({ field, ...editing }: Editing & { field: Field }) {
  const id = useId();
  const isCompound = ["group", "list", "choices"].includes(field.shape.kind);
  const name = `${field.label}${field.required ? " (needed)" : ""}`;
  const control = <Control id={id} shape={field.shape} label={field.label} {...editing} />;
  const help = field.help && <small>{field.help}</small>;
  return isCompound ? (
    <fieldset>
      <legend>{name}</legend>
      {help}
      {control}
    </fieldset>
  ) : (
    <div class="field">
      <label for={id}>{name}</label>
      {control}
      {help}
    </div>
  );
}

function Control({ id, shape, label, draft, onChange }: Editing & { id?: string; shape: Shape; label: string }) {
  if (shape.kind === "group") {
    const drafts = draft as Record<string, Draft>;
    return (
      <div class="fields">
        {shape.fields.map((field) => (
          <Labelled
            key={field.name}
            field={field}
            draft={drafts[field.name] ?? ""}
            onChange={(next) => onChange({ ...drafts, [field.name]: next })}
          />
        ))}
      </div>
    );
  }
  if (shape.kind === "list") return <List item={shape.item} label={label} draft={draft} onChange={onChange} />;
  if (shape.kind === "choices") {
    return <Choices names={shape.options.map(String)} label={label} chosen={draft as string[]} onChange={onChange} />;
  }
  const common = { id, "aria-label": id ? undefined : label, value: draft as string };
  if (shape.kind === "choice") {
    return (
      <select {...common} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">Not set</option>
        {shape.options.map((option, at) => (
          <option key={String(option)} value={at}>
            {typeof option === "boolean" ? (option ? "Yes" : "No") : String(option)}
          </option>
        ))}
      </select>
    );
  }
  return <input {...common} type="text" spellcheck={false} onInput={(event) => onChange(event.currentTarget.value)} />;
}

function List({ item, label, draft, onChange }: Editing & { item: Shape; label: string }) {
  const items = draft as Draft[];
  return (
    <div class="entries">
      {Array.from(items.entries(), ([at, entry]) => (
        <div class="entry" key={at}>
          <Control
            shape={item}
            label={`${label} ${at + 1}`}
            draft={entry}
            onChange={(next) => onChange(items.with(at, next))}
          />
          <button
            type="button"
            class="plain"
            aria-label={`Remove ${label} ${at + 1}`}
            onClick={() => onChange(items.toSpliced(at, 1))}
          >
            <Icon name="cross" />
          </button>
        </div>
      ))}
      <button
        type="button"
        class="plain"
        aria-label={`Add to ${label}`}
        onClick={() => onChange([...items, toDraft(item, item.kind === "group" ? {} : null)])}
      >
        <Icon name="plus" /> Add
      </button>
    </div>
  );
}
