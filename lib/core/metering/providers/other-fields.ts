/*
 * Providers add fields every month, so a number that is not in `COUNTS` is judged by the words in its path.
 * `latency_checkpoint.engine_ttft_ms` is a timing, and `server_tool_use.web_search_requests` counts searches.
 */

const INPUT = 'prompt|input|cache|cached';
const OUTPUT = 'completion|output|candidates|response|generated|generation';

function anyWord(words: string): RegExp {
  return new RegExp(`(^|[^a-z])(${words})($|[^a-z])`);
}

const IN_INPUT = anyWord(INPUT);
const IN_OUTPUT = anyWord(OUTPUT);
const TOKENS = anyWord('tokens?');
const PICTURES = anyWord('images?|videos?');
const COST = anyWord('costs?|prices?|fees?|usd|cents|credits?|discount|balance');
const TIMING = anyWord('time|timings?|timestamp|latency|elapsed|ttft|at');
const RATE_OR_SETTING = anyWord('per|tps|speed|throughput|rate|ratio|percent|limit|max|remaining|id|index|version');
/** These measure a timing, unless they measure something that is sold by its length, as `audio_seconds` does. */
const TIME_UNIT = anyWord('duration|seconds?|secs?|milliseconds|millis|ms|us|ns');
const SOLD_APART = anyWord(
  'audio|speech|search|searches|grounding|sources|citations?|advisor|code_(interpreter|execution)|server(_side)?_tools?',
);

/** Parts and repeats of the counts that we know, and things that are free. */
const ALREADY_PAID = new RegExp(
  `^(${[
    '\\w+_tokens?_(details|by_modality)\\.(text|image|video|document|modality_unspecified|(accepted|rejected)_prediction|messages)(_tokens|\\.tokens|\\.token_count)?',
    'prompt_(text|image)_tokens|initial_(prompt_token_count|input_tokens)',
    '(context_details|iterations\\.message)\\..*',
  ].join('|')})$`,
);
const FREE_TOOL = /\.web_fetch_requests$/;

/**
 * What a number other than zero means in a field that is not in `COUNTS`. `unpriced` is a unit that providers sell
 * apart from text tokens. `unknown` seems to count something, and `nothing` has no bearing on a bill.
 */
export function meaningOf(field: string, value: number): 'unpriced' | 'unknown' | 'nothing' {
  if ([COST, TIMING, RATE_OR_SETTING, FREE_TOOL].some((words) => words.test(field))) return 'nothing';
  if (SOLD_APART.test(field) || isPictureOutput(field)) return 'unpriced';
  if (TIME_UNIT.test(field) || ALREADY_PAID.test(field)) return 'nothing';
  return Number.isInteger(value) || TOKENS.test(field) ? 'unknown' : 'nothing';
}

/** Pictures that a model reads are prompt tokens. Those that it makes have a price of their own. */
function isPictureOutput(field: string): boolean {
  return PICTURES.test(field) && (IN_OUTPUT.test(field) || !(IN_INPUT.test(field) || TOKENS.test(field)));
}
