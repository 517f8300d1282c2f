import { useMutation } from "@tanstack/preact-query";
import { Download } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Button } from "./Button";
import { toastError } from "./Toasts";

interface Props {
  fileName: string;
  read: () => string | Promise<Blob | string>;
  small?: boolean;
  children: ComponentChildren;
}

function save(fileName: string, content: Blob | string) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Saves a file once all of it has been read. A plain link would tell nothing of a failure. */
export function DownloadButton({ fileName, read, ...look }: Props) {
  const download = useMutation({
    mutationFn: async () => save(fileName, await read()),
    onError: (error) => toastError(new Error(`${fileName} was not saved: ${error.message}`)),
  });
  return <Button {...look} icon={Download} busy={download.isPending} onClick={() => download.mutate()} />;
}
