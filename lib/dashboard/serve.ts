import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { HttpHandler } from '../platform/lambda/entry-point.ts';
import { dashboardAssets } from './assets.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser then refuses to turn any string into markup, whatever the page's code does.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  // Kept, but checked on each visit, so that a page never runs against a newer API than its own.
  'cache-control': 'no-cache',
  vary: 'accept-encoding',
  'content-type': 'text/plain; charset=utf-8',
};

interface ServedFile {
  headers: typeof HEADERS & { etag: string };
  body: string;
  /** API Gateway does not compress for an HTTP API. */
  gzipBase64: string;
}

export function serveAssets(): HttpHandler {
  let files: Map<string, ServedFile> | undefined;
  return async ({ rawPath, headers: asked, requestContext }) => {
    if (!['GET', 'HEAD'].includes(requestContext.http.method)) {
      return { statusCode: 405, headers: { ...HEADERS, allow: 'GET, HEAD' }, body: 'The API is under /v1.' };
    }
    files ??= await prepareFiles();
    const file = files.get(rawPath);
    if (!file) return { statusCode: 404, headers: HEADERS, body: 'The dashboard is at /, and the API under /v1.' };

    const { headers, body, gzipBase64 } = file;
    if (asked['if-none-match'] === headers.etag) return { statusCode: 304, headers };
    if (!asked['accept-encoding']?.includes('gzip')) return { statusCode: 200, headers, body };
    const compressed = { ...headers, 'content-encoding': 'gzip' };
    return { statusCode: 200, headers: compressed, body: gzipBase64, isBase64Encoded: true };
  };
}

async function prepareFiles(): Promise<Map<string, ServedFile>> {
  const assets = Object.entries(await dashboardAssets());
  return new Map(
    assets.map(([path, { contentType, body }]) => {
      const etag = `W/"${createHash('sha256').update(body).digest('base64url')}"`;
      const headers = { ...HEADERS, 'content-type': contentType, etag };
      return [path, { headers, body, gzipBase64: gzipSync(body).toString('base64') }];
    }),
  );
}
