import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import type { HttpHandler } from '../lambda/entry-point.ts';

const PREFLIGHT = {
  'access-control-allow-methods': 'GET, POST, DELETE',
  'access-control-max-age': '600',
};

/** Lets pages of the listed origins call the API. They still need a key: no cookie is ever asked for. */
export function withCors(allowedOrigins: readonly string[], handler: HttpHandler): HttpHandler {
  return async (event, context) => {
    const { origin = '' } = event.headers;
    if (!allowedOrigins.includes(origin)) return handler(event, context);
    const result = event.requestContext.http.method === 'OPTIONS' ? preflight(event) : await handler(event, context);
    const allowed = { 'access-control-allow-origin': origin, 'access-control-expose-headers': '*', vary: 'origin' };
    return { ...result, headers: { ...result.headers, ...allowed } };
  };
}

/** It comes without the key. OpenAI's SDKs send headers of their own, so any that are asked for are allowed. */
function preflight({ headers }: APIGatewayProxyEventV2): APIGatewayProxyStructuredResultV2 {
  const asked = headers['access-control-request-headers'] ?? 'authorization';
  return { statusCode: 204, headers: { ...PREFLIGHT, 'access-control-allow-headers': asked } };
}
