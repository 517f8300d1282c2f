import { Search } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Dialog } from "../components/Dialog";
import { type Command, useCommands } from "./commands";

const moves: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const [at, setAt] = useState(0);
  const commands = useCommands(text.trim());
  useLayoutEffect(() => document.getElementById(`command-${at}`)?.scrollIntoView({ block: "nearest" }), [at]);

  const choose = (command: Command | undefined) => {
    if (!command) return;
    onClose();
    command.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const move = moves[event.key];
    if (move) setAt((at + move + commands.length) % Math.max(1, commands.length));
    else if (event.key === "Enter") choose(commands[at]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title="Search and commands" bare="palette" onClose={onClose}>
      <div class="palette-input">
        <Search size={16} />
        <input
          role="combobox"
          aria-label="Search"
          aria-expanded
          aria-controls="commands"
          aria-activedescendant={commands[at] && `command-${at}`}
          placeholder="A page, minion, function or job id"
          spellcheck={false}
          autocapitalize="none"
          value={text}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setText(event.currentTarget.value);
            setAt(0);
          }}
        />
        <kbd>Esc</kbd>
      </div>
      <div id="commands" role="listbox" aria-label="Commands" hidden={commands.length === 0}>
        {commands.map((command, i) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the keys go to the input
          <div
            key={command.hint + command.title}
            id={`command-${i}`}
            role="option"
            tabIndex={-1}
            aria-selected={i === at}
            onMouseMove={() => setAt(i)}
            onClick={() => choose(command)}
          >
            <command.icon size={15} />
            <span class="ellipsis">{command.title}</span>
            <small>{command.hint}</small>
          </div>
        ))}
      </div>
      {commands.length === 0 && <p class="card-body muted">Nothing fits.</p>}
    </Dialog>
  );
}
