// Puts numbers, times and text from messages into words.

const integers = new Intl.NumberFormat("en");
const decimals = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const clockTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short",
});
const invisible = /[^\P{Cc}\n\t]|\p{Cf}|[^\P{Z} ]/gu;
const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

// skew is how far the browser's clock is ahead of the receiver's.
let skew = 0;

export function setReceiverTime(now) {
  skew = Date.now() - Date.parse(now);
}

export function integer(n) {
  return integers.format(n);
}

export function count(n, noun) {
  return `${integer(n)} ${noun}${n === 1 ? "" : "s"}`;
}

// decimal leaves text as it is, which is how NaN and very long integers arrive.
export function decimal(value) {
  if (typeof value !== "number") return String(value);
  const size = Math.abs(value);
  return size >= 1e15 || (size > 0 && size < 1e-6) ? value.toExponential() : decimals.format(value);
}

export function clock(time) {
  return clockTime.format(new Date(time));
}

export function ago(time) {
  const seconds = (Date.now() - skew - Date.parse(time)) / 1000;
  const unit = units.find(([, length]) => seconds >= 2 * length);
  return unit ? `${Math.floor(seconds / unit[1])} ${unit[0]} ago` : "just now";
}

// visible escapes the characters that have no shape, or that would turn the text around them.
export function visible(text) {
  return text.replace(invisible, (char) => {
    const digits = char.codePointAt(0).toString(16);
    return digits.length > 4 ? `\\U${digits.padStart(8, "0")}` : `\\u${digits.padStart(4, "0")}`;
  });
}

// plain shows an attribute's value or a record's body.
export function plain(value) {
  return visible(typeof value === "string" ? value : JSON.stringify(value));
}
