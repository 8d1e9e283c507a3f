import { serveAssets } from '../lib/dashboard/serve.ts';
import { type HttpHandler, onLambda } from '../lib/platform/lambda/entry-point.ts';

/** Serves the dashboard's page and its files. They hold no data: the page asks the API, with the visitor's key. */
export function createHandler(): HttpHandler {
  return serveAssets();
}

export const handler = onLambda(createHandler);
