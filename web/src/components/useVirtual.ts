import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

type Options = VirtualizerOptions<HTMLElement, HTMLElement>;

/** How near its end a list asks for more. */
const rowsAhead = 30;

/** Binds TanStack Virtual to Preact, and calls `more` when the last rows come near. */
export function useVirtual(
  own: Pick<Options, "count" | "getScrollElement" | "estimateSize"> & Partial<Options>,
  more?: () => void,
) {
  const [, setRenders] = useState(0);
  const options: Options = {
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    overscan: 8,
    onChange: () => setRenders((renders) => renders + 1),
    ...own,
  };
  const [virtualizer] = useState(() => new Virtualizer(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());

  const last = virtualizer.getVirtualItems().at(-1);
  const nearEnd = last !== undefined && last.index >= own.count - rowsAhead;
  useEffect(() => {
    if (nearEnd) more?.();
  }, [nearEnd, more]);
  return virtualizer;
}
