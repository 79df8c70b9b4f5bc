// Reads the files that a user chooses, and saves the ones that the server sends.
import { legacyHookDecode } from "@exodus/bytes/encoding-browser.js";
import type { ReactNode } from "react";
import { LabeledControl } from "./form.tsx";

interface FileFieldProps {
  label: string;
  hint?: ReactNode;
  accept?: string;
  multiple?: boolean;
  required?: boolean;
  onChange: (files: File[]) => void;
}

/** A browser cannot restore a chosen file, so it is not part of a form's draft. */
export function FileField({ label, hint, onChange, ...input }: FileFieldProps): ReactNode {
  return (
    <LabeledControl label={label} hint={hint}>
      {(control) => (
        <input type="file" {...input} {...control} onChange={({ target }) => onChange([...(target.files ?? [])])} />
      )}
    </LabeledControl>
  );
}

/** Decodes `file` by its byte-order mark, after unpacking a `.gz` file. Throws if it is over `maxBytes`, packed or not. */
export async function readTextFile(file: File, maxBytes: number): Promise<string> {
  const sizeError = new Error(`${file.name} is over the limit of ${maxBytes / 1e6} MB.`);
  if (file.size > maxBytes) throw sizeError;
  let byteCount = 0;
  const limitSize = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, controller) =>
      (byteCount += chunk.length) > maxBytes ? controller.error(sizeError) : controller.enqueue(chunk),
  });
  const stream = /\.gz$/i.test(file.name) ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const bytes = await new Response(stream.pipeThrough(limitSize)).arrayBuffer().catch(() => {
    throw byteCount > maxBytes
      ? sizeError
      : new Error(`${file.name} cannot be read. It may be damaged, or may have changed since it was chosen.`);
  });
  return legacyHookDecode(new Uint8Array(bytes));
}

export function saveFile(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
