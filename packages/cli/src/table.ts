import { columns, padEnd } from "@mission-ledger/views/terminal/layout";

/** Rows of plain cells, in columns. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, columns(row[column] ?? "")), 0),
  );
  const padded = (cell: string, column: number): string => padEnd(cell, widths[column] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}
