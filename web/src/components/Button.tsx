import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { toastError } from "./Toasts";

interface Look {
  kind?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
  /** A button with only an icon needs it, as its name. */
  title?: string;
  children?: ComponentChildren;
}

const classOf = ({ kind, small, children }: Look) =>
  ["button", kind, small && "small", !children && "icon-only"].filter(Boolean).join(" ");

type ButtonProps = Look & { busy?: boolean } & Omit<ButtonHTMLAttributes<HTMLButtonElement>, keyof Look>;

export function Button({ kind, small, icon, busy, disabled, children, ...rest }: ButtonProps) {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      class={classOf({ kind, small, children })}
      aria-label={children ? undefined : rest.title}
      disabled={busy || disabled}
      {...rest}
    >
      {Icon && <Icon size={15} class={busy ? "spin" : undefined} />}
      {children}
    </button>
  );
}

/** A link to a page of the UI that looks like a button. */
export function LinkButton({ href, icon: Icon, ...look }: Look & { href: string }) {
  return (
    <Link href={href} className={classOf(look)} title={look.title}>
      {Icon && <Icon size={15} />}
      {look.children}
    </Link>
  );
}

/** navigator.clipboard exists only on a page with TLS or on localhost. */
async function copy(text: string) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const supply = (event: ClipboardEvent) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
  };
  document.addEventListener("copy", supply);
  const done = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!done) throw new Error("Nothing was copied: the browser refused.");
}

/** Copies a text, which may be worked out only when it is asked for. */
export function CopyButton({ text, ...look }: Look & { text: string | (() => string | Promise<string>) }) {
  const [copied, setCopied] = useState(false);
  const onClick = async () => {
    await copy(typeof text === "string" ? text : await text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <Button {...look} icon={copied ? Check : Copy} onClick={() => onClick().catch(toastError)} />;
}

/** The second half of a double click neither sends again nor confirms what the first half opened. */
export const isFirstClick = (event: MouseEvent) => event.detail < 2;
