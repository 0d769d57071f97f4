import type { UploadTicket } from "../wire/generated";
import { type Api, ApiError } from "./api";

/** Sends a file straight to storage, and gives the id by which a message attaches it. */
export async function upload(api: Api, file: File, progress: (bytes: number) => void, stop: AbortSignal) {
  if (file.size === 0) throw new Error("This file is empty.");
  const name = file.name.toWellFormed().replace(/\p{Cc}/gu, " ");
  const ticket = await api.call<UploadTicket>(["uploads"], {}, "POST", { name, size: file.size });
  stop.throwIfAborted();
  await put(ticket, file, progress, stop);
  await api.call(["uploads", ticket.id, "complete"], {}, "POST");
  return ticket.id;
}

/** `fetch` does not report how much it has sent. */
function put({ url, headers }: UploadTicket, file: File, progress: (bytes: number) => void, stop: AbortSignal) {
  return new Promise<void>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    for (const [name, value] of Object.entries(headers)) {
      if (name.toLowerCase() !== "content-length") request.setRequestHeader(name, value);
    }
    request.upload.onprogress = ({ loaded }) => progress(loaded);
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve();
      else if (request.status) reject(new ApiError(`Storage refused the file (${request.status}).`, request.status));
      else reject(new ApiError("The upload broke off. The connection was lost, or the file has changed."));
    };
    stop.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
