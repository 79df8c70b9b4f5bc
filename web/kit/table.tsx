// The table component. It searches by words and pages. On a phone, each row opens to show the columns that do not fit.
import { Fragment, useState, type ReactNode } from "react";
import { EMPTY_VALUE } from "../format.ts";
import { EmptyState, Facts } from "./components.tsx";

/** A heading that starts with `>` marks a numeric column. One that ends with `~` moves into the row's details on a phone. */
export type Column<Row> = [heading: string, cell: (row: Row) => ReactNode];

/** A list that the server searches and pages. `useServerList` provides it. */
export interface ServerList {
  search: string;
  setSearch: (text: string) => void;
  /** Absent if every row is loaded. */
  loadMore?: (() => void) | undefined;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  emptyMessage: ReactNode;
  initialRowCount?: number;
  /** The text that a search matches. Default: every value of the row. */
  getSearchText?: (row: Row) => string;
  server?: ServerList;
}

/** A shorter table needs no search box. */
const MIN_SEARCHED_ROWS = 9;

function getColumnClass(heading: string): string {
  return `${heading.startsWith(">") ? "number" : ""} ${heading.endsWith("~") ? "wide" : ""}`;
}

function getHeadingText(heading: string): string {
  return heading.replace(/^>|~$/g, "");
}

function joinValues(value: unknown): string {
  return typeof value === "object"
    ? Object.values(value ?? {})
        .map(joinValues)
        .join(" ")
    : String(value as string);
}

/** Whether `text` has every word of `search`, in any order and letter case. */
export function matchesWords(text: string, search: string): boolean {
  const lowerText = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowerText.includes(word));
}

function TableRow<Row>({ row, columns, number }: { row: Row; columns: Column<Row>[]; number: number }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const hiddenColumns = columns.filter(([heading]) => heading.endsWith("~"));
  return (
    <Fragment>
      <tr>
        {columns.map(([heading, cell]) => (
          <td key={heading} className={getColumnClass(heading)}>
            {cell(row) ?? EMPTY_VALUE}
          </td>
        ))}
        {hiddenColumns.length > 0 && (
          <td className="phone">
            <button
              type="button"
              className="disclose"
              data-repeatable
              aria-label={`More columns of row ${number}`}
              aria-expanded={isOpen}
              onClick={() => setIsOpen(!isOpen)}
            />
          </td>
        )}
      </tr>
      {isOpen && (
        <tr className="phone details">
          <td colSpan={columns.length - hiddenColumns.length + 1}>
            <Facts facts={hiddenColumns.map(([heading, cell]) => [getHeadingText(heading), cell(row)])} />
          </td>
        </tr>
      )}
    </Fragment>
  );
}

export function Table<Row>({
  label,
  rows,
  columns,
  emptyMessage,
  initialRowCount = 25,
  getSearchText = joinValues,
  server,
}: TableProps<Row>): ReactNode {
  const [limit, setLimit] = useState(initialRowCount);
  const [localSearch, setLocalSearch] = useState("");
  const { search, setSearch } = server ?? { search: localSearch, setSearch: setLocalSearch };
  if (rows.length === 0 && search === "") return <EmptyState>{emptyMessage}</EmptyState>;
  const matches = server || search === "" ? rows : rows.filter((row) => matchesWords(getSearchText(row), search));
  const shownRows = server ? matches : matches.slice(0, limit);
  const showMore = server ? server.loadMore : matches.length > limit ? () => setLimit(limit * 4) : undefined;
  return (
    <div className="table-block">
      {(rows.length >= MIN_SEARCHED_ROWS || search !== "" || showMore) && (
        <input
          type="search"
          aria-label={`Search: ${label}`}
          placeholder="Search"
          maxLength={200}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      {matches.length === 0 ? (
        <EmptyState>Nothing has all of those words.</EmptyState>
      ) : (
        <div className="table" tabIndex={0} role="group" aria-label={label}>
          <table>
            <thead>
              <tr>
                {columns.map(([heading]) => (
                  <th key={heading} scope="col" className={getColumnClass(heading)}>
                    {getHeadingText(heading)}
                  </th>
                ))}
                {columns.some(([heading]) => heading.endsWith("~")) && (
                  <th scope="col" className="phone">
                    <span className="visually-hidden">Details</span>
                  </th>
                )}
              </tr>
            </thead>
            <tbody>
              {shownRows.map((row, index) => (
                <TableRow key={index} row={row} columns={columns} number={index + 1} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {showMore && (
        <button type="button" data-repeatable onClick={showMore}>
          {server ? "Show more" : `Show more of ${matches.length.toLocaleString("en-US")}`}
        </button>
      )}
    </div>
  );
}
