import type { Table } from '../../platform/table/table.ts';
import { amendEndpoint, type Endpoint } from './endpoints.ts';

/** A failure that comes sooner keeps nobody waiting. */
const HANGING_AFTER_MS = 5000;
/** Longer than an endpoint has to answer, so that its tries do not overlap. */
const REST_MS = 30_000;

/**
 * A circuit breaker. An endpoint that was slow to fail gets one request every `REST_MS` and its other deliveries
 * fail at once, so it cannot hold up every invocation. It goes by the wall clock, which `serve --now` does not stop.
 */
export async function unlessHanging(table: Table, endpoint: Endpoint, post: () => Promise<void>): Promise<void> {
  const begunAt = Date.now();
  let current = endpoint;
  if (endpoint.restsUntil !== undefined) {
    current = { ...endpoint, restsUntil: begunAt + REST_MS };
    const isOurTurn = begunAt >= endpoint.restsUntil && (await changeRest(table, endpoint, current.restsUntil));
    if (!isOurTurn) throw new Error('It has been hanging, so it is given one event at a time until it answers.');
  }
  let hangs = false;
  try {
    await post();
  } catch (error) {
    hangs = Date.now() - begunAt >= HANGING_AFTER_MS;
    throw error;
  } finally {
    const restsUntil = hangs ? begunAt + REST_MS : undefined;
    if (restsUntil !== current.restsUntil) await changeRest(table, current, restsUntil);
  }
}

/** Compare-and-set of `restsUntil`, from its value in `endpoint`. True if this call changed it. */
async function changeRest(table: Table, endpoint: Endpoint, restsUntil: number | undefined): Promise<boolean> {
  let isChanged = false;
  await amendEndpoint(table, endpoint.id, (latest) => {
    isChanged = latest.restsUntil === endpoint.restsUntil;
    return isChanged ? { restsUntil } : undefined;
  });
  return isChanged;
}
