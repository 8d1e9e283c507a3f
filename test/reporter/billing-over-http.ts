import { join } from 'node:path';
import { createGateway } from '../../lib/local/gateway.ts';
import { closeServer, listenOnLoopback } from '../../lib/local/loopback.ts';
import { createReporter } from '../../lib/reporter/index.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';

/** The in-memory system behind a real HTTP server. Its reporters share its clock, which only `wait` moves. */
export async function billingOverHttp(folder, options = {}) {
  const api = await inMemoryApi(options);
  const [requests, receipts, warnings, reporters] = [[], [], [], []];
  async function invoke(event) {
    requests.push(JSON.parse(Buffer.from(event.body, 'base64').toString()));
    const receipt = await api.invoke('receive-events', event);
    receipts.push(receipt);
    return receipt;
  }
  const server = createGateway([{ pathPrefix: '/', invoke }], api.services.log);
  const apiUrl = await listenOnLoopback(server);
  const clock = { now: api.services.now, monotonic: api.services.now };
  const cut = async () => server.listening && (await closeServer(server));

  return {
    ...api,
    /** The events of each request that a reporter has made. */
    requests,
    receipts,
    warnings,
    cut,
    /** Creates a job in project `p`. Its reporter has only the job's key, unless `transport` names a queue. */
    async newJob(jobId, fields = {}, transport = {}) {
      const created = { type: 'job.created', job_id: jobId, time: clock.now() / 1000, project_id: 'p' };
      await api.post('/billing/events', { ...created, model: 'o4-mini', ...fields });
      const { key } = await api.post('/billing/keys', { job_id: jobId });
      const onWarning = (text) => warnings.push(text);
      const reporter = createReporter({ apiUrl, key, spillDir: join(folder, jobId), clock, onWarning, ...transport });
      reporters.push(reporter);
      return { reporter, job: reporter.job(jobId) };
    },
    async stop() {
      for (const reporter of reporters) await reporter.close(0);
      await cut();
    },
  };
}
