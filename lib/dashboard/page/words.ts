/* The API's messages serve programs too. Here they are put in people's words. */

import { dateTime, duration, monthName } from './format.ts';

const ISO_TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;
/** A month that is part of an id, such as `free!2026-03`, is left as it is. */
const MONTH = /(?<![\w"!-])20\d\d-(0[1-9]|1[0-2])(?![\w"-])/g;
const SECONDS = /(?<![\w.,])(\d[\d,]*) s\b/g;

const EVENT_NAMES: Record<string, string> = {
  'job.created': "the job's creation",
  'job.succeeded': "the job's success",
  'job.failed': "the job's failure",
  'job.cancelled': "the job's cancellation",
  'job.paused': 'the pause',
  'job.resumed': 'the resumption',
  'attempt.started': 'the start',
  'attempt.failed': 'the failure',
};

/** Capitalized, with a full stop. A name such as `job.created` or `ftjob-1` keeps its small letter. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?![a-z]*[._-]\w)/, (first) => first.toUpperCase()) + (/[.!?]$/.test(text) ? '' : '.');
}

/** With times and lengths of time as the rest of the page writes them. */
export function readable(text: string): string {
  return text
    .replace(ISO_TIME, (time) => `${dateTime(Date.parse(time) / 1000)} UTC`)
    .replace(MONTH, monthName)
    .replace(SECONDS, (_, seconds: string) => duration(Number(seconds.replaceAll(',', ''))));
}

/** For a reader who has never seen an event. */
export function withoutApiNames(text: string): string {
  return text
    .replace(/(?:\b(?:its|the|a) )?\b((?:job|attempt)\.[a-z]+)\b/gi, (all, type) => EVENT_NAMES[type] ?? all)
    .replaceAll('duration_ms', 'training time')
    .replace(/\b(prompt|cached|completion)_tokens\b/g, '$1 tokens');
}

/** Without the advice that is for a terminal, where the page has a button for it. */
export function withoutCommands(text: string): string {
  return text
    .replace(/ ?Or an operator can resolve [^.]*\./, '')
    .replace(/(:| with) rft-billing .*?(?=\. [A-Z]|\.?$)/g, '');
}
