import { type ComponentChildren, isValidElement, type JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../state/action.ts';
import { signal } from '../state/signals.ts';
import { Dialog, type DialogProps, useClose } from './dialog.tsx';
import { Form } from './form.tsx';
import type { Values } from './typed.ts';

/** `requestId` is the same for as long as the dialog is open, so that sending again after a lost answer does nothing twice. */
type Step<Result> = (values: Values, requestId: string) => Result | Promise<Result>;

interface FormDialogProps extends DialogProps {
  /** What the reader must see before it is done: a dry run, or a doubt about what was typed. Nothing, to go straight on. */
  review?: Step<JSX.Element | false | undefined>;
  /** The button's text before the review, where there always is one. */
  reviewText?: string;
  /** The dialog closes once this succeeds, unless it gives an element to show. */
  submit: Step<unknown>;
  submitText: string;
  /** Shown for a moment afterwards. */
  doneText?: string;
  closeText?: string;
  isDestructive?: boolean;
  /** A second way to finish, which needs no fields. */
  other?: { text: string; doneText: string; submit(): Promise<unknown> } | false;
}

export function FormDialog(props: FormDialogProps): JSX.Element {
  const { review, reviewText, submitText, closeText = 'Cancel', other } = props;
  const [requestId] = useState(() => crypto.randomUUID());
  const [reviewed, setReviewed] = useState<{ typed: string; shown: JSX.Element }>();
  const [outcome, setOutcome] = useState<JSX.Element>();
  const action = useAction();
  const close = useClose();

  function finish(result: unknown, doneText: string | undefined): void {
    if (isValidElement(result)) setOutcome(result);
    else close();
    if (doneText) signal('done', doneText);
  }
  async function submit(values: Values): Promise<void> {
    const typed = JSON.stringify(values);
    const shown = reviewed?.typed !== typed && (await review?.(values, requestId));
    if (shown) setReviewed({ typed, shown });
    else finish(await props.submit(values, requestId), props.doneText);
  }

  const isLastStep = !reviewText || reviewed;
  const buttons = (
    <div class="buttons">
      {other && (
        <button
          type="button"
          class="button quiet apart"
          onClick={() => action.run(async () => finish(await other.submit(), other.doneText))}
        >
          {other.text}
        </button>
      )}
      <button type="button" class="button" onClick={close}>
        {closeText}
      </button>
      <button
        type="submit"
        class={`button ${props.isDestructive && isLastStep ? 'danger' : 'primary'}`}
        aria-busy={action.isBusy}
        // The second click of a double click must not confirm a review that the first has only just shown.
        onClick={(event) => event.detail > 1 && event.preventDefault()}
      >
        {isLastStep ? `${submitText}${reviewed && !reviewText ? ' anyway' : ''}` : reviewText}
      </button>
    </div>
  );
  return (
    <Dialog {...props}>
      {outcome ? (
        <div class="form">
          <Focused name="Result">{outcome}</Focused>
          <div class="buttons">
            <button type="button" class="button primary" onClick={close}>
              Done
            </button>
          </div>
        </div>
      ) : (
        <Form action={action} submit={submit} onInput={() => setReviewed(undefined)} buttons={buttons}>
          {props.children}
          {reviewed && <Focused name="Review">{reviewed.shown}</Focused>}
        </Form>
      )}
    </Dialog>
  );
}

/** Takes the focus, so that it is read out, and so that a second Enter confirms nothing unread. */
function Focused({ name, children }: { name: string; children: ComponentChildren }): JSX.Element {
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => section.current?.focus(), []);
  return (
    <section ref={section} class="review" aria-label={name} tabIndex={-1}>
      {children}
    </section>
  );
}
