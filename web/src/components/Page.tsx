import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Link } from "wouter-preact";

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · saltgate`;
  }, [title]);
}

interface PageProps {
  title: string;
  /** The list that this page belongs to. */
  parent?: { title: string; href: string };
  /** What follows the title, such as a status or a count. */
  beside?: ComponentChildren;
  actions?: ComponentChildren;
  /** The page is as high as the window, and its child of the class "fill" takes what is left and scrolls. */
  fill?: boolean;
  children: ComponentChildren;
}

export function Page({ title, parent, beside, actions, fill, children }: PageProps) {
  useTitle(title);
  return (
    <div class={fill ? "page page-fill" : "page"}>
      <div class="page-head">
        {parent && (
          <Link href={parent.href} className="page-parent">
            {parent.title}
          </Link>
        )}
        <h1 class="ellipsis">{title}</h1>
        {beside}
        {actions && <div class="row page-actions">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  actions?: ComponentChildren;
  /** The content reaches the edges, as a table does. */
  flush?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, actions, flush, class: extra = "", children }: CardProps) {
  return (
    <section class={`card ${extra}`} aria-label={title}>
      {title && (
        <div class="card-head">
          <h2>{title}</h2>
          {actions && <div class="row end">{actions}</div>}
        </div>
      )}
      {flush ? children : <div class="card-body">{children}</div>}
    </section>
  );
}

/** Labelled values side by side. One that is null or false is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value != null && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
