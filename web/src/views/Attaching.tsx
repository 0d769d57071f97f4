import { useEffect, useRef, useState } from "preact/hooks";
import { MOST_FILES } from "../state/attachments";
import { useSession } from "../state/session";
import { fileSize } from "../text/format";
import { Icon } from "./Icon";

export function AttachButton() {
  const session = useSession();
  const picker = useRef<HTMLInputElement>(null);
  const picked = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    session.attach([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  };
  return (
    <>
      <input ref={picker} type="file" multiple hidden onChange={picked} />
      <button
        type="button"
        class="plain square"
        aria-label="Attach files"
        title="Attach files, or drop them anywhere"
        onClick={() => picker.current?.click()}
      >
        <Icon name="clip" />
      </button>
    </>
  );
}

export function AttachedFiles() {
  const { attachments, place } = useSession();
  const ready = attachments.ready(place);
  const unfinished = attachments.unfinished(place);
  if (ready.length + unfinished.length === 0) return null;
  const drop = (id: string) =>
    attachments.keep(
      place,
      ready.filter((file) => file.id !== id),
    );
  return (
    <ul class="files" aria-label="Files to attach">
      {ready.map(({ id, name, size }) => (
        <li key={id} class="file">
          <Icon name="file" />
          <span title={name}>{name}</span>
          <small>{fileSize(size)}</small>
          <button type="button" class="plain" aria-label={`Remove ${name}`} onClick={() => drop(id)}>
            <Icon name="cross" />
          </button>
        </li>
      ))}
      {unfinished.map(({ key, file: { name, size }, sent, problem }) => (
        <li key={key} class={problem ? "file failed" : "file"}>
          <Icon name={problem ? "file" : "arc"} />
          <span title={name}>{name}</span>
          {problem ? (
            <>
              <small role="alert">{problem}</small>
              {size > 0 && (
                <button type="button" class="link" onClick={() => attachments.retry(key)}>
                  Try again
                </button>
              )}
            </>
          ) : (
            <>
              <progress aria-label={`Uploading ${name}`} value={sent} max={size || 1} />
              <small>{Math.floor((100 * sent) / (size || 1))}%</small>
            </>
          )}
          <button
            type="button"
            class="plain"
            aria-label={`${problem ? "Remove" : "Cancel"} ${name}`}
            onClick={() => attachments.remove(key)}
          >
            <Icon name="cross" />
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Takes files that are dropped or pasted anywhere on the page. */
export function DropZone() {
  const session = useSession();
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const events = new AbortController();
    const on = (name: "dragenter" | "dragleave" | "dragover" | "drop", act?: (data: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act?.(event.dataTransfer);
      };
      addEventListener(name, listener, events);
    };
    on("dragenter", () => setDepth((before) => before + 1));
    on("dragleave", () => setDepth((before) => Math.max(0, before - 1)));
    on("dragover");
    on("drop", (data) => {
      setDepth(0);
      void session.attempt(dropped(data).then((files) => session.attach(files)));
    });
    const paste = (event: ClipboardEvent) => {
      const data = event.clipboardData;
      // Cells copied from a spreadsheet come with a picture of themselves, and it is the text that is meant.
      if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain"))) return;
      event.preventDefault();
      session.attach([...data.files]);
    };
    document.addEventListener("paste", paste, events);
    const warn = (event: Event) =>
      session.attachments.transfers.value.some(({ stop }) => stop) && event.preventDefault();
    addEventListener("beforeunload", warn, events);
    return () => events.abort();
  }, [session]);
  if (depth === 0) return null;
  return (
    <div class="dropping">
      <p>
        <Icon name="clip" /> Drop files or a folder to attach them
      </p>
    </div>
  );
}

async function dropped(data: DataTransfer): Promise<File[]> {
  // The items can be read only during the event.
  const items = [...data.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files: File[] = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await collect(entry, files);
    else if (file) files.push(file);
  }
  if (files.length === 0) throw new Error("There are no files in that.");
  return files;
}

/** Stops just past the limit, so that a huge folder is refused quickly. Hidden files are left out. */
async function collect(entry: FileSystemEntry, files: File[]): Promise<void> {
  if (entry.isFile) {
    files.push(await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)));
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const read = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await read(); batch.length > 0; batch = await read()) {
    for (const child of batch) {
      if (files.length > MOST_FILES) return;
      if (!child.name.startsWith(".")) await collect(child, files);
    }
  }
}
