import type { ComponentChildren } from "preact";
import { useCallback, useRef } from "preact/hooks";
import { useVirtual } from "./useVirtual";

interface VirtualListProps<T> {
  label: string;
  items: T[];
  /** Define it outside the component, or all rows are measured again at each render. */
  itemKey: (item: T) => string;
  /** A row's usual height in pixels. Rows may have any height, and may change it. */
  estimate: number;
  /** Asks for further items, when the last ones come into view. */
  more?: () => void;
  children: (item: T) => ComponentChildren;
}

/** A list of which only the rows in view are rendered. It scrolls in a "fill" card, and else at 70vh. */
export function VirtualList<T>({ label, items, itemKey, estimate, more, children }: VirtualListProps<T>) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtual(
    {
      count: items.length,
      getScrollElement: () => scroller.current,
      estimateSize: () => estimate,
      getItemKey: useCallback((index: number) => itemKey(items[index] as T), [items, itemKey]),
      useAnimationFrameWithResizeObserver: true,
    },
    more,
  );
  const rows = virtualizer.getVirtualItems();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section ref={scroller} class="virtual-list" aria-label={label} tabIndex={0}>
      <ul style={{ height: `${virtualizer.getTotalSize()}px`, paddingTop: `${rows[0]?.start ?? 0}px` }}>
        {rows.map(({ key, index }) => (
          <li key={key} data-index={index} data-row ref={virtualizer.measureElement}>
            {children(items[index] as T)}
          </li>
        ))}
      </ul>
    </section>
  );
}
