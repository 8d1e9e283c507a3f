import { idSchema } from '../../core/events/fields.ts';
import { badParameter, notFound } from './errors.ts';
import type { ApiRequest, Caller } from './route.ts';

export function maySee(caller: Caller, projectId: string | null): boolean {
  return caller.projectId === null || caller.projectId === projectId;
}

/** The project that a request is about: the caller's own, or the one that an operator asks for, if any. */
export function projectFilter(caller: Caller, asked: string | undefined): string | undefined {
  if (asked !== undefined && !maySee(caller, asked)) throw notFound('project', asked);
  return caller.projectId ?? asked;
}

/** The same, for a request that makes sense for one project only. */
export function requiredProject(caller: Caller, asked: string | undefined): string {
  const projectId = projectFilter(caller, asked);
  if (projectId === undefined)
    throw badParameter('project_id', 'project_id is missing. An operator must say which project.');
  return projectId;
}

/** The project that the path names. It needs no job to exist. */
export function ownProject({ caller, id }: ApiRequest): string {
  if (!idSchema.safeParse(id).success) throw notFound('project', id);
  return requiredProject(caller, id);
}
