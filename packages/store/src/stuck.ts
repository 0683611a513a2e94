/** A store may turn a writer away now and then for reasons of its own, such as a transaction that lost a race. */
const MOST_REFUSALS = 100;

/** Gives a function to call with the cursor of each refused append. It throws once trying again is of no use. */
export function refusalCounter(): (cursor: string) => void {
  let last: string | undefined;
  let refusals = 0;
  return (cursor) => {
    refusals = cursor === last ? refusals + 1 : 1;
    last = cursor;
    if (refusals < MOST_REFUSALS) return;
    const message = "The store refuses every append, though nobody else has written. Was it edited by hand?";
    throw Object.assign(new Error(message), { code: "ESTUCK" });
  };
}
