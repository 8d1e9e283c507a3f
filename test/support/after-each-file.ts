import { afterAll } from 'vitest';
import { children } from './children.ts';

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  children.clear();
});
