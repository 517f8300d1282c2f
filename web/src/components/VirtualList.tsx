import type { ComponentChildren } from "preact";
import { useVirtual } from "./useVirtual";

interface VirtualListProps<T> {
  label: string;
  items: T[];
  itemKey: (item: T) => string;
  /** A row's usual height in pixels. Rows may have any height, and may change it. */
  estimate: number;
  /** Asks for further items, when the last ones come into view. */
  more?: () => void;
  children: (item: T) => ComponentChildren;
}

/** A list of which only the rows in view are rendered. It scrolls in a "fill" card, and else at 70vh. */
export function VirtualList<T>({ label, items, itemKey, estimate, more, children }: VirtualListProps<T>) {
  const { scroller, rows, height, measure } = useVirtual({ label, items, itemKey, estimate, more });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section ref={scroller} class="virtual-list" aria-label={label} tabIndex={0}>
      <ul style={{ height: `${height}px`, paddingTop: `${rows[0]?.start ?? 0}px` }}>
        {rows.map(({ key, index }) => (
          <li key={key} data-index={index} data-row ref={measure}>
            {children(items[index] as T)}
          </li>
        ))}
      </ul>
    </section>
  );
}
