import { createStore } from "../lib/store";

const shown = createStore<{ id: number; text: string; tone: "ok" | "bad" }[]>([]);
let nextId = 0;

/** Confirms an action for a few seconds. */
export function toast(text: string, tone: "ok" | "bad" = "ok") {
  const id = nextId++;
  shown.set([...shown.get(), { id, text, tone }]);
  setTimeout(() => shown.set(shown.get().filter((one) => one.id !== id)), tone === "ok" ? 4000 : 10_000);
}

export const toastError = (error: Error) => toast(error.message, "bad");

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {shown.useValue().map(({ id, text, tone }) => (
        <div key={id} class="toast" data-tone={tone}>
          {text}
        </div>
      ))}
    </div>
  );
}
