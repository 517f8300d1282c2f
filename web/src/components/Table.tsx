import type { ComponentChildren } from "preact";
import { Link } from "wouter-preact";
import { usePhone } from "../lib/hooks";
import { go } from "../lib/location";
import { useVirtual } from "./useVirtual";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** In pixels. Columns without one share what is left. */
  width?: number;
  /** Its width on a phone, if that differs. With 0 it is left out there. */
  phoneWidth?: number;
  right?: boolean;
  /** Its cell is the link to the row's page. */
  link?: boolean;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  rowKey: (row: T) => string;
  /** The page that a click on the row opens. */
  href?: (row: T) => string;
  /** Asks for further rows, when the last ones come into view. */
  more?: () => void;
  /** Shown in place of a table without rows. */
  empty: ComponentChildren;
}

const rowHeight = 36;
const leastWidth = 110;

/** A table of one-line rows, of which only those in view are rendered. It scrolls in a "fill" card, and else at 70vh. */
export function Table<T>({ label, columns, rows, rowKey, href, more, empty }: TableProps<T>) {
  const virtual = useVirtual({ label, items: rows, itemKey: rowKey, estimate: rowHeight, more });
  const { scroller, rows: items, height } = virtual;
  const phone = usePhone();
  if (rows.length === 0) return <>{empty}</>;

  const shown = columns.map((c) => (phone ? { ...c, width: c.phoneWidth ?? c.width } : c)).filter((c) => c.width !== 0);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section ref={scroller} class="table" aria-label={`${label} table`} tabIndex={0}>
      <table
        aria-label={label}
        aria-rowcount={rows.length + 1}
        style={{ minWidth: `${shown.reduce((sum, c) => sum + (c.width ?? leastWidth), 0)}px` }}
      >
        <thead>
          <tr>
            {shown.map(({ title, width, right }) => (
              <th key={title} class={right ? "right" : undefined} style={{ width: width && `${width}px` }}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <Spacer height={items[0]?.start ?? 0} />
        <tbody>
          {items.map(({ index }) => {
            const row = rows[index] as T;
            return <Row key={rowKey(row)} row={row} index={index} columns={shown} href={href?.(row)} />;
          })}
        </tbody>
        <Spacer height={height - (items.at(-1)?.end ?? 0)} />
      </table>
    </section>
  );
}

const Spacer = ({ height }: { height: number }) => (
  <tbody aria-hidden="true">
    <tr class="spacer" style={{ height: `${height}px` }} />
  </tbody>
);

function Row<T>({ row, index, columns, href }: { row: T; index: number; columns: Column<T>[]; href?: string }) {
  const open = (event: MouseEvent) => {
    const onControl = (event.target as Element).closest("a, button, input, label");
    if (href && !onControl && getSelection()?.isCollapsed) go(href);
  };
  return (
    <tr aria-rowindex={index + 2} class={href && "linked"} onClick={open} data-row>
      {columns.map(({ title, cell, right, link }) => (
        <td key={title} class={right ? "right" : undefined}>
          {link && href ? <Link href={href}>{cell(row)}</Link> : cell(row)}
        </td>
      ))}
    </tr>
  );
}
