import { useMe } from "../api/session";
import { Dialog } from "../components/Dialog";
import { modifier } from "./keyboard";
import { navigation } from "./pages";

type Shortcut = [does: string, ...keys: string[]];

const general: Shortcut[] = [
  ["Search and commands", modifier, "K"],
  ["Filter this page", "/"],
  ["Leave a field or dialog", "Esc"],
  ["Next row", "j"],
  ["Previous row", "k"],
  ["Open the row", "Enter"],
  ["This sheet", "?"],
];

export function Shortcuts({ onClose }: { onClose: () => void }) {
  const places = navigation(useMe().can).map(({ title, key }): Shortcut => [title, "g", key]);
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div class="shortcuts">
        <Section title="Anywhere" shortcuts={general} />
        <Section title="Go to" shortcuts={places} />
      </div>
    </Dialog>
  );
}

function Section({ title, shortcuts }: { title: string; shortcuts: Shortcut[] }) {
  return (
    <section>
      <h3 class="muted">{title}</h3>
      <dl>
        {shortcuts.map(([does, ...keys]) => (
          <div key={does} class="row">
            <dt>{does}</dt>
            <dd class="row end">
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
