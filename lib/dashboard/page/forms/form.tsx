import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Notice } from '../parts/states.tsx';
import type { Action } from '../state/action.ts';
import { type Problems, problemsOf, WHOLE_FORM } from './problems.ts';
import { KINDS, type Kind, type Values } from './typed.ts';

export const ProblemsContext = createContext<Problems>({});

interface FormProps {
  action: Action;
  submit(values: Values): Promise<unknown>;
  onInput?(): void;
  children: ComponentChildren;
  buttons: ComponentChildren;
}

/** Reads its fields, and shows what is wrong beside the field at fault, whether the page or the API found it. */
export function Form({ action, submit, onInput, children, buttons }: FormProps): JSX.Element {
  const form = useRef<HTMLFormElement>(null);
  const [slips, setSlips] = useState<Problems>({});
  const { error } = action;
  const problems = useMemo(() => (error ? problemsOf(error, labelsOf(form.current)) : slips), [error, slips]);
  // Only after a submission, and not as the reader corrects one field of several.
  const [submissions, setSubmissions] = useState(0);
  useLayoutEffect(
    () =>
      form.current
        ?.querySelector<HTMLElement>('[aria-invalid=true], fieldset:has(> small > [role=alert]) input')
        ?.focus(),
    [submissions, error],
  );

  function onSubmit(event: Event): void {
    event.preventDefault();
    const typed = read(form.current);
    setSlips(typed.slips);
    setSubmissions(submissions + 1);
    if (Object.keys(typed.slips).length === 0) action.run(() => submit(typed.values));
  }
  function onEdit({ target }: Event): void {
    setSlips({ ...problems, [WHOLE_FORM]: undefined, [(target as Control).name]: undefined });
    action.clearError();
    onInput?.();
  }
  return (
    <form ref={form} class="form" noValidate onInput={onEdit} onSubmit={onSubmit}>
      <ProblemsContext.Provider value={problems}>{children}</ProblemsContext.Provider>
      {problems[WHOLE_FORM] && <Notice tone="bad">{problems[WHOLE_FORM]}</Notice>}
      {buttons}
    </form>
  );
}

type Control = HTMLInputElement;

function controlsOf(form: HTMLFormElement | null): Control[] {
  return [...(form?.querySelectorAll<Control>('[name]') ?? [])];
}

function labelsOf(form: HTMLFormElement | null): Map<string, string> {
  return new Map(controlsOf(form).map(({ name, dataset }) => [name, dataset.label ?? name]));
}

function read(form: HTMLFormElement | null): { values: Values; slips: Problems } {
  const [values, slips]: [Values, Problems] = [{}, {}];
  for (const { name, type, checked, value, required, dataset } of controlsOf(form)) {
    const kind = KINDS[(dataset.kind ?? 'text') as Kind];
    if (type === 'checkbox') values[name] = checked;
    else if (type === 'radio' && !checked) continue;
    else if (value.trim() !== '') {
      values[name] = kind.read(value.trim());
      if (values[name] === undefined) slips[name] = kind.advice();
    } else if (required) slips[name] = `${dataset.label} is missing.`;
  }
  for (const { name, type, dataset } of controlsOf(form)) {
    if (type === 'radio' && values[name] === undefined) slips[name] = `Choose under “${dataset.label}”.`;
  }
  return { values, slips };
}
