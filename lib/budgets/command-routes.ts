import type { Command } from '../core/events/command.ts';
import { jobSchema } from '../core/settlement/job.ts';
import { ownLimitReached, refusalOf, sendCommand } from '../jobs/commands.ts';
import type { JobView } from '../jobs/read.ts';
import { viewJob } from '../jobs/read.ts';
import { ownRecord } from '../jobs/routes/access.ts';
import { ApiError } from '../platform/http/errors.ts';
import { type Route, route } from '../platform/http/route.ts';
import type { Services } from '../platform/services.ts';
import { monthlyLimitReached } from './monthly-limit.ts';

/** A refusal is a 400 and not a 409, which OpenAI's SDKs would retry. */
function commandRoute(command: Command['command']): Route {
  return route({
    method: 'POST',
    path: `/fine_tuning/jobs/{id}/${command}`,
    summary: `Ask the platform to ${command} a job. Its status changes when the platform reports that it has`,
    access: 'project',
    response: jobSchema,
    async handle(request) {
      const { services } = request;
      const view = await viewJob(services, await ownRecord(request));
      const { job } = view;
      const refusal = refusalOf(command, job.status);
      if (refusal) throw new ApiError(400, 'invalid_status', refusal);
      if (command === 'resume') await checkLimits(services, view);
      await sendCommand(services, job.id, command);
      return job;
    },
  });
}

async function checkLimits(services: Services, view: JobView): Promise<void> {
  const { projectId } = view.record;
  const isHeld = view.billing.holds.length > 0;
  const reason = ownLimitReached(view) ?? (projectId && (await monthlyLimitReached(services, projectId)));
  if (!reason) return;
  const cure = isHeld ? 'Wait for an operator to release it, or remove the limit' : 'Raise the limit, or remove it';
  throw new ApiError(400, 'spend_limit_reached', `The job cannot resume: ${reason}. ${cure}.`);
}

export const commandRoutes: Route[] = (['pause', 'resume', 'cancel'] as const).map(commandRoute);
