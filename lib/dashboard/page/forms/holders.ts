/* The API takes any well-formed id for a project, since one may be set up before its first job. A form asks first. */

import { findCustomer, findProject, similarCustomers } from '../state/scope.ts';

/** A sentence where nobody has that id, with the nearest that somebody has. */
export async function doubtAbout(kind: 'customer' | 'project', id: string): Promise<string | undefined> {
  if (await (kind === 'customer' ? findCustomer(id) : findProject(id))) return undefined;
  const similar = await similarCustomers(id);
  const names = similar.flatMap((customer) => (kind === 'customer' ? customer.id : customer.project_ids)).slice(0, 3);
  return `No ${kind} “${id}” is known yet.${names.length > 0 ? ` Did you mean ${names.join(' or ')}?` : ''}`;
}
