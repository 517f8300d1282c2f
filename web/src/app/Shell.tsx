import "./shell.css";
import { Menu, Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLiveUpdates } from "../api/live";
import { useMe } from "../api/session";
import { Button } from "../components/Button";
import { Toasts } from "../components/Toasts";
import { recall, remember } from "../lib/history";
import { usePath } from "../lib/location";
import { Banners } from "./Banners";
import { Brand } from "./Brand";
import { overlay, useShortcuts } from "./keyboard";
import { Palette } from "./Palette";
import { Shortcuts } from "./Shortcuts";
import { Sidebar } from "./Sidebar";

export function Shell({ children }: { children: ComponentChildren }) {
  const path = usePath();
  const main = useRef<HTMLElement>(null);
  const [menuOpen, setMenuOpen] = useState(false);
  useLiveUpdates();
  useShortcuts(useMe().can);

  useEffect(() => {
    setMenuOpen(false);
    const top = recall<number>("page") ?? 0;
    main.current?.scrollTo(0, top);
    remember("page", top);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <div class="shell" data-menu={menuOpen}>
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="topbar">
        <Button icon={Menu} kind="quiet" title="Menu" aria-expanded={menuOpen} onClick={() => setMenuOpen(!menuOpen)} />
        <Brand />
        <span class="end">
          <Button icon={Search} kind="quiet" title="Search" onClick={() => overlay.set("palette")} />
        </span>
      </header>
      <Sidebar />
      <main ref={main} tabIndex={-1} onScroll={(event) => remember("page", event.currentTarget.scrollTop)}>
        <Banners />
        {children}
      </main>
      <Overlay />
      <Toasts />
    </div>
  );
}

function Overlay() {
  const open = overlay.useValue();
  const close = () => overlay.set(null);
  return open && (open === "palette" ? <Palette onClose={close} /> : <Shortcuts onClose={close} />);
}
