import { fileURLToPath } from 'node:url';

/** A file of this package, whether the caller runs from a checkout's source or from the installed build. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve('rft-billing/package.json')));
}
