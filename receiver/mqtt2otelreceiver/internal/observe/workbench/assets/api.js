// Talks to the receiver.

const requestTimeout = 15000;

// Refusal is an answer that says why the receiver will not do something. Any other error means that no answer came.
export class Refusal extends Error {}

export function get(path, parameters) {
  return request(`${path}?${new URLSearchParams(parameters)}`, {});
}

export function post(path, body) {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

async function request(path, options) {
  // Built from parts, since fetch refuses a URL that holds a login.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(requestTimeout) });
  const answer = JSON.parse(await response.text(), keepLongIntegers);
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

// keepLongIntegers reads an integer that a double would round as its digits.
function keepLongIntegers(_key, value, context) {
  const wouldRound = Number.isInteger(value) && !Number.isSafeInteger(value);
  return wouldRound && context ? context.source : value;
}

// newestOnly wraps a request. Its promise gives undefined if a later call has been made since.
export function newestOnly(ask) {
  let calls = 0;
  return async (...parameters) => {
    calls++;
    const call = calls;
    const answer = await ask(...parameters);
    return call === calls ? answer : undefined;
  };
}
