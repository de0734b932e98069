// Says that a view of one shard is not the whole plant.

let label;

// setShard takes words such as "shard 1 of 3", or undefined if there are no others.
export function setShard(newLabel) {
  label = newLabel;
}

// shardSummary is for a footer.
export function shardSummary() {
  return label && `only ${label}`;
}

// shardNote goes after a sentence that says that something was not found.
export function shardNote() {
  return label ? ` This is ${label}, so look at the pages of the others too.` : "";
}
