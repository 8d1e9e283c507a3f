/** Beside this file, and so beside the API's bundle, to which the build copies it. */
export const FONT_FOLDER = new URL('./fonts/', import.meta.url);
