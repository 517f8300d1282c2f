import { useMutation } from "@tanstack/preact-query";
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, isFirstClick } from "./Button";
import { ErrorNotice } from "./States";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Replaces the usual heading and padding with those of this class. */
  bare?: string;
  /** It cannot be closed just now. */
  held?: boolean;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. Focus goes to its child with `autofocus`, and back afterwards. */
export function Dialog({ title, onClose, bare, held, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={bare ?? "dialog"}
      aria-label={title}
      onCancel={(event) => (held && event.cancelable ? event.preventDefault() : onClose())}
      onMouseDown={(event) => bare && event.target === ref.current && onClose()}
    >
      {!bare && (
        <div class="dialog-head">
          <h2>{title}</h2>
          <Button
            icon={X}
            kind="quiet"
            title="Close"
            disabled={held}
            onClick={(event) => isFirstClick(event) && onClose()}
          />
        </div>
      )}
      {children}
    </dialog>
  );
}

interface ConfirmProps {
  title: string;
  /** The button's words, which name the action and its reach: "Run on 2,000 minions". */
  confirm: string;
  danger?: boolean;
  /** It cannot be confirmed as things stand. The children say why. */
  disabled?: boolean;
  /** Does it. The dialog closes if that succeeds, and else shows the error. */
  action: () => Promise<unknown>;
  /** Closing the dialog stops the action. Otherwise it stays open until the action has ended. */
  stoppable?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before an action. Focus starts on Cancel, so a stray Enter does nothing. */
export function Confirm({ title, confirm, danger, disabled, action, stoppable, onClose, children }: ConfirmProps) {
  const run = useMutation({ mutationFn: action, onSuccess: onClose });
  // The second click of a double click can come before the button is disabled.
  const underWay = useRef(false);
  const start = () => {
    if (underWay.current) return;
    underWay.current = true;
    run.mutate(undefined, {
      onError: () => {
        underWay.current = false;
      },
    });
  };
  const held = run.isPending && !stoppable;
  return (
    <Dialog title={title} held={held} onClose={onClose}>
      <div class="stack">
        {children}
        <ErrorNotice error={run.error} />
        <div class="row end">
          <Button autofocus disabled={held} onClick={onClose}>
            Cancel
          </Button>
          <Button kind={danger ? "danger" : "primary"} busy={run.isPending} disabled={disabled} onClick={start}>
            {confirm}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
