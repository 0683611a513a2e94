/** The address as a mail server sees it: no letter case, no space around it and no +tag. */
function mailbox(address) {
  return address
    .trim()
    .toLowerCase()
    .replace(/\+[^@]*@/, "@");
}

/** Keeps the first address for each mailbox, in the order given. */
export function dedupe(addresses) {
  return addresses.filter((address, at) => addresses.findIndex((other) => mailbox(other) === mailbox(address)) === at);
}
