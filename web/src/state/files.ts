import { LateenError } from "lateen/compiler";

/** Copies the file, so that recompiling still works after it has changed on disk. */
export async function snapshot(file: File): Promise<File> {
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch (cause) {
    const message = `Can't read ${file.name}. If it is a folder, choose a file inside it.`;
    throw new LateenError({ kind: "input", message }, { cause });
  }
}

export const bytesOf = (files: Blob[]) => Promise.all(files.map((file) => file.arrayBuffer()));

export async function fetchFile(url: string, signal?: AbortSignal, name = fileNameOf(url)): Promise<File> {
  const fail = (reason: string) => new LateenError({ kind: "input", message: `Can't load ${name}: ${reason}.` });
  const response = await fetch(url, { signal }).catch(() => {
    throw fail("the network is off, or its server does not allow this page to read it");
  });
  if (!response.ok) throw fail(`its server answered ${response.status}`);
  return new File([await response.arrayBuffer()], name);
}

export function fileNameOf(url: string): string {
  return (url.split(/[?#]/)[0].split("/").at(-1) ?? "").replaceAll("%20", " ");
}

export function saveFile(file: { name: string; mediaType: string; bytes: Uint8Array<ArrayBuffer> }): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([file.bytes], { type: file.mediaType }));
  link.download = file.name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
