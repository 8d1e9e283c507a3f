import type { JSX } from 'preact';
import { linkTo } from '../state/address.ts';
import { useSession } from '../state/session.ts';

export function JobLink({ id }: { id: string }): JSX.Element {
  return <a href={linkTo('jobs', id)}>{id}</a>;
}

/** Only an operator has a page for each customer. */
export function CustomerLink({ id, name }: { id: string; name?: string | undefined }): JSX.Element | string {
  return useSession().isOperator ? <a href={linkTo('customers', id)}>{name ?? id}</a> : (name ?? id);
}
