import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the whole run a temporary folder of its own, and removes it afterwards. */
export default function setUp() {
  const scratch = mkdtempSync(join(tmpdir(), 'rft-'));
  process.env.TMPDIR = scratch;
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
