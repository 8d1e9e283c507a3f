import { defineConfig } from 'vitest/config';

/** These need Chromium, Python or the npm registry, so they run only when named. */
const ON_REQUEST = ['test/browser', 'test/package', 'test/boto3'];

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ON_REQUEST.filter((folder) => !process.argv.some((arg) => arg.includes(folder))).map(
      (folder) => `${folder}/**`,
    ),
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
