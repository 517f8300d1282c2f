import { CircleAlert, Inbox, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { problemOf } from "../api/client";
import { Button } from "./Button";

/** Stands in for content that is on its way. It stays invisible for a moment, so a quick answer does not flicker. */
export const Loading = () => (
  <div class="loading" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon = Inbox, title, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon size={22} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

/** Stands in for content that could not be read. */
export function ErrorState({ error, retry }: { error: Error; retry?: () => unknown }) {
  const problem = problemOf(error);
  const again = retry && (problem?.status ?? 500) >= 429 && <Button onClick={() => retry()}>Try again</Button>;
  return (
    <div class="error-state" role="alert">
      <Empty icon={CircleAlert} title={problem?.title ?? "That did not work"} action={again}>
        {error.message}
      </Empty>
    </div>
  );
}

const noticeIcons = { info: Info, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone: keyof typeof noticeIcons;
  /** It spans the top of the window. */
  banner?: boolean;
  children: ComponentChildren;
}

export function Notice({ tone, banner, children }: NoticeProps) {
  const Icon = noticeIcons[tone];
  return (
    <div class={banner ? "notice banner" : "notice"} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon size={15} />
      <div>{children}</div>
    </div>
  );
}

/** Tells why an action failed, if it did. */
export const ErrorNotice = ({ error }: { error: Error | null }) => error && <Notice tone="bad">{error.message}</Notice>;

interface AsyncProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ComponentChildren;
}

/** Shows a query's data, or that it is loading or has failed. Data that could not be read again stays, and is marked. */
export function Async<T>({ query, children }: AsyncProps<T>) {
  if (query.data === undefined) {
    return query.error ? <ErrorState error={query.error} retry={query.refetch} /> : <Loading />;
  }
  // Without a problem saltgate itself is out of reach, which the banner says once for the whole page.
  const stale = problemOf(query.error);
  return (
    <>
      {stale && <Notice tone="warn">This may be out of date: {stale.detail}</Notice>}
      {children(query.data)}
    </>
  );
}
