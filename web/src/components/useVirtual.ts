import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { recall, remember } from "../lib/history";

interface VirtualOptions<T> {
  /** Tells the list from the others on its page. */
  label: string;
  items: T[];
  itemKey: (item: T) => string;
  /** A row's height in pixels, until it is measured. */
  estimate: number;
  more?: () => void;
}

/** How near its end a list asks for more. */
const rowsAhead = 30;

/** Binds TanStack Virtual to Preact. `scroller` goes on the element that scrolls. */
export function useVirtual<T>({ label, items, itemKey, estimate, more }: VirtualOptions<T>) {
  const scroller = useRef<HTMLElement>(null);
  const [, setRenders] = useState(0);
  const options = {
    count: items.length,
    // A new function makes it place every row again.
    getItemKey: useMemo(() => (index: number) => itemKey(items[index] as T), [items]),
    getScrollElement: () => scroller.current,
    estimateSize: () => estimate,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    overscan: 8,
    useAnimationFrameWithResizeObserver: true,
    onChange: () => setRenders((renders) => renders + 1),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());

  const rows = virtualizer.getVirtualItems();
  useHeldPlace(virtualizer, items, itemKey);
  useRecalledPlace(virtualizer, label);
  const nearEnd = (rows.at(-1)?.index ?? -Infinity) >= items.length - rowsAhead;
  useEffect(() => {
    if (nearEnd) more?.();
  }, [nearEnd, more]);
  return { scroller, rows, height: virtualizer.getTotalSize(), measure: virtualizer.measureElement };
}

/** Keeps the rows that are being read in place when others arrive above them. A list at its top stays at its top. */
function useHeldPlace<T>(virtualizer: Virtualizer<HTMLElement, HTMLElement>, items: T[], itemKey: (item: T) => string) {
  const top = useRef<{ key: unknown; start: number }>();
  const startOf = (index: number) => virtualizer.measurementsCache[index]?.start;
  useLayoutEffect(() => {
    const [element, was] = [virtualizer.scrollElement, top.current];
    if (!element?.scrollTop || !was) return;
    const moved = (startOf(items.findIndex((item) => itemKey(item) === was.key)) ?? was.start) - was.start;
    if (moved) element.scrollTop += moved;
  }, [items]);
  useLayoutEffect(() => {
    const row = virtualizer.measurementsCache[virtualizer.range?.startIndex ?? 0];
    top.current = row && { key: row.key, start: row.start };
  });
}

/** The first row in view, and how far it has been scrolled past. */
interface Place {
  key: unknown;
  past: number;
}

/** Brings a list back to where it was, after Back or Forward. It goes by the row, as others may have arrived above. */
function useRecalledPlace(virtualizer: Virtualizer<HTMLElement, HTMLElement>, label: string) {
  const element = virtualizer.scrollElement;
  useLayoutEffect(() => {
    if (!element) return;
    const place = recall<Place>(label);
    const row = place && virtualizer.measurementsCache.find(({ key }) => key === place.key);
    if (row) element.scrollTop = row.start + place.past;
    const note = () => {
      const top = element.scrollTop > 0 ? virtualizer.getVirtualItemForOffset(element.scrollTop) : undefined;
      remember(label, top && { key: top.key, past: element.scrollTop - top.start });
    };
    note();
    element.addEventListener("scroll", note, { passive: true });
    return () => element.removeEventListener("scroll", note);
  }, [element]);
}
