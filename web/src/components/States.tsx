import { CircleAlert, Inbox, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { problemOf } from "../api/client";
import { liveState } from "../api/live";
import { useShownData } from "../api/queries";
import { Button } from "./Button";
import { OutOfDate, type Read, useDoubt } from "./Freshness";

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
  query: Read & { data: T | undefined; isPlaceholderData?: boolean; refetch: () => unknown };
  children: (data: T) => ComponentChildren;
}

/** Shows a query's data, or that it is loading or has failed. Data that could not be read again stays, and is marked. */
export function Async<T>({ query, children }: AsyncProps<T>) {
  const data = useShownData(query);
  const doubt = useDoubt(query);
  // Then saltgate itself is out of reach, which the banner says once for the whole page.
  const told = liveState.useValue() === "reconnecting" && !problemOf(query.error);
  if (data === undefined) {
    return query.error ? <ErrorState error={query.error} retry={query.refetch} /> : <Loading />;
  }
  return (
    <OutOfDate.Provider value={!!doubt}>
      {doubt && !told && <Notice tone="warn">This may be out of date: {doubt}</Notice>}
      {children(data)}
    </OutOfDate.Provider>
  );
}
