import { BookOpen, Keyboard, LogOut, Monitor, Moon, Search, Sun, TriangleAlert } from "lucide-preact";
import { Fragment } from "preact";
import { Link } from "wouter-preact";
import { useMaster } from "../api/health";
import { liveState } from "../api/live";
import { signOut, useMe } from "../api/session";
import { Button } from "../components/Button";
import { toastError } from "../components/Toasts";
import { label } from "../lib/format";
import { serverBase, usePath } from "../lib/location";
import { Brand } from "./Brand";
import { loadPage } from "./CurrentPage";
import { modifier, overlay } from "./keyboard";
import { navigation } from "./pages";
import { setTheme, type Theme, theme, themes } from "./theme";

export function Sidebar() {
  const me = useMe();
  const live = liveState.useValue();
  return (
    <nav class="sidebar" aria-label="Main">
      <div class="sidebar-head">
        <Brand />
        <span class="live" data-state={live} role="status">
          {label(live)}
        </span>
      </div>
      <MasterRelease />
      <button type="button" class="nav-link search-button desktop" onClick={() => overlay.set("palette")}>
        <Search size={15} />
        Search<kbd>{modifier} K</kbd>
      </button>
      <PageLinks />
      <a class="nav-link sidebar-end" href={`${serverBase}/docs`} target="_blank" rel="noopener">
        <BookOpen size={16} />
        API docs
      </a>
      <button type="button" class="nav-link desktop" onClick={() => overlay.set("shortcuts")}>
        <Keyboard size={16} />
        Shortcuts<kbd>?</kbd>
      </button>
      <div class="account">
        <span class="account-name">
          <strong class="ellipsis">{me.user}</strong>
          <small>{me.eauth}</small>
        </span>
        <ThemeSwitch />
        <Button icon={LogOut} kind="quiet" title="Sign out" onClick={() => signOut().catch(toastError)} />
      </div>
    </nav>
  );
}

/** A release that saltgate does not know comes with a caution, after a comma. */
function MasterRelease() {
  const { release } = useMaster();
  if (!release) return null;
  const caution = release.includes(",");
  return (
    <small class="master-release" data-tone={caution ? "warn" : undefined}>
      {caution && <TriangleAlert size={14} />}
      <span>Master: {release}</span>
    </small>
  );
}

function PageLinks() {
  const top = `/${usePath().split("/")[1]}`;
  const entries = navigation(useMe().can);
  return entries.map(({ page, section, title, icon: Icon }, i) => (
    <Fragment key={page.path}>
      {section && section !== entries[i - 1]?.section && <div class="nav-section">{section}</div>}
      <Link
        href={page.path}
        className="nav-link"
        onPointerEnter={() => loadPage(page)}
        aria-current={top === page.path ? "page" : undefined}
      >
        <Icon size={16} />
        {title}
      </Link>
    </Fragment>
  ));
}

const themeIcons = { system: Monitor, light: Sun, dark: Moon };

function ThemeSwitch() {
  const current = theme.useValue();
  const next = themes[(themes.indexOf(current) + 1) % themes.length] as Theme;
  const title = `Theme: ${current}. Switch to ${next}`;
  return <Button icon={themeIcons[current]} kind="quiet" title={title} onClick={() => setTheme(next)} />;
}
