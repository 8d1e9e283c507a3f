/** Processes that a test file has started. Any that still runs is ended after that file. */
export const children = new Set();
