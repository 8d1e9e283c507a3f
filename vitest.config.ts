import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** These need Chromium, Python or the npm registry, so they run only when named. */
const ON_REQUEST = ['test/browser', 'test/package', 'test/boto3'];

/** These try hundreds of seeds or very large inputs. They run when named, and all of them under `npm run test:slow`. */
const SLOW = ['test/simulation/simulation', 'test/jobs/small-heap', 'test/jobs/nothing-overlooked'];

const isNamed = (path: string): boolean => process.argv.some((arg) => arg.includes(path));

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === 'slow' ? SLOW.map((path) => `${path}.test.ts`) : ['test/**/*.test.ts'],
    exclude: [
      ...ON_REQUEST.filter((folder) => !isNamed(folder)).map((folder) => `${folder}/**`),
      ...SLOW.filter((path) => mode !== 'slow' && !isNamed(path)).map((path) => `${path}.test.ts`),
    ],
    // Loading the product anew takes longer than most files' tests do. So a test must undo what it changes globally.
    isolate: ON_REQUEST.some(isNamed),
    globalSetup: 'test/support/scratch-folder.ts',
    setupFiles: 'test/support/after-each-file.ts',
    env: {
      AWS_EC2_METADATA_DISABLED: 'true',
      // For the processes that tests start, which would each strip the product's types again.
      NODE_COMPILE_CACHE: join(import.meta.dirname, 'node_modules/.cache/tests'),
    },
    testTimeout: mode === 'slow' ? 600_000 : 120_000,
    hookTimeout: 120_000,
  },
}));
