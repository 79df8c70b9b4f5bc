// Hooks and components that the terminal UI's screens share.
import { Box, Text, useInput, useWindowSize } from "ink";
import { createContext, useContext, useEffect, useMemo, useState, type ReactNode } from "react";
import wrapAnsi from "wrap-ansi";
import { getErrorMessage } from "../../../domain/core/errors.ts";
import { toSingleLine, stripControlCharacters } from "../../../domain/core/text.ts";

const POLL_INTERVAL_MS = 1_500;
/** The rows outside the body: the tabs, the status line, the message and the key help. */
const FRAME_ROWS = 4;
const MIN_BODY_ROWS = 3;

export interface Line {
  text: string;
  color?: string;
  dim?: boolean;
  bold?: boolean;
  /** If true, the line is truncated at the terminal width instead of wrapped. */
  truncate?: boolean;
}

/** The number of body rows that a multi-line notice occupies. */
const ExtraNoticeRowsContext = createContext(0);

function useBodyRows(): number {
  return Math.max(MIN_BODY_ROWS, useWindowSize().rows - FRAME_ROWS - useContext(ExtraNoticeRowsContext));
}

function wrapLine(line: Line, columns: number): Line[] {
  if (line.truncate) return [line];
  // Preserve indentation, but drop a single leading space that wrapping leaves.
  return wrapAnsi(stripControlCharacters(line.text).replaceAll("\t", "  "), columns, { hard: true, trim: false })
    .split(/\n(?: (?=\S))?/)
    .map((text) => ({ ...line, text }));
}

/** Calls `fetchData` immediately and then every `intervalMs`. On failure, it sets `error` and keeps the last `data`. */
export function usePolling<Data>(
  fetchData: () => Promise<Data>,
  intervalMs = POLL_INTERVAL_MS,
): { data?: Data; error?: string; reload: () => void } {
  const [state, setState] = useState<{ data?: Data; error?: string }>({});
  const [reloadCount, setReloadCount] = useState(0);
  useEffect(() => {
    let timer: NodeJS.Timeout | undefined = undefined;
    let isActive: boolean = true;
    async function pollServer(): Promise<void> {
      const result = await fetchData().then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: getErrorMessage(error) }),
      );
      if (!isActive) return;
      setState((previous) => ({ ...previous, ...result }));
      timer = setTimeout(() => void pollServer(), intervalMs);
    }
    void pollServer();
    return () => ((isActive = false), clearTimeout(timer));
  }, [reloadCount]);
  return { ...state, reload: () => setReloadCount((count) => count + 1) };
}

/** Returns the status message of the last request, and a function that tracks a request. */
export function useAction(): [Line | undefined, (request: Promise<string>) => void] {
  const [message, setMessage] = useState<Line>();
  function runRequest(request: Promise<string>): void {
    setMessage({ text: "Working…", dim: true });
    request.then(
      (text) => setMessage({ text, color: "green" }),
      (error: unknown) => setMessage({ text: getErrorMessage(error), color: "red" }),
    );
  }
  return [message, runRequest];
}

/** Tracks the selection by item id, so that an inserted row cannot change the target of a key press. */
export function useSelection<Item>(
  items: readonly Item[],
  getId: (item: Item) => string,
  isActive = true,
): Item | undefined {
  const [selectedId, setSelectedId] = useState<string>();
  const index = Math.max(
    0,
    items.findIndex((item) => getId(item) === selectedId),
  );
  const selected = items[index];
  useEffect(() => setSelectedId(selected === undefined ? undefined : getId(selected)), [selected === undefined]);
  useInput(
    (_input, { upArrow, downArrow }) => {
      const next = items[index + Number(downArrow) - Number(upArrow)];
      if (next !== undefined) setSelectedId(getId(next));
    },
    { isActive },
  );
  return selected;
}

/**
 * Renders one line without control characters, so that market or model text cannot inject terminal escape sequences.
 */
export function Row({ line: { text, color, dim, bold }, inverse }: { line: Line; inverse?: boolean }): ReactNode {
  return (
    <Text wrap="truncate-end" color={color} dimColor={dim} bold={bold} inverse={inverse}>
      {stripControlCharacters(text).replace(/[\t\n]/g, " ") || " "}
    </Text>
  );
}

function Menu<Item>({
  items,
  selected,
  rows,
  formatLabel,
}: {
  items: readonly Item[];
  selected: Item | undefined;
  rows: number;
  formatLabel: (item: Item) => Line;
}): ReactNode {
  const index = selected === undefined ? 0 : items.indexOf(selected);
  const firstIndex = Math.max(0, Math.min(index - Math.floor(rows / 2), items.length - rows));
  const { columns } = useWindowSize();
  return (
    <Box flexDirection="column" flexShrink={0}>
      {items.slice(firstIndex, firstIndex + rows).map((item, index) => {
        const line = formatLabel(item);
        return (
          <Row
            key={index}
            line={{ ...line, text: `${item === selected ? ">" : " "} ${line.text}` }}
            inverse={item === selected}
          />
        );
      })}
      <Row line={{ text: `── ${index + 1} of ${items.length} `.padEnd(columns, "─"), dim: true }} />
    </Box>
  );
}

interface PaneProps {
  lines: readonly Line[];
  /** The number of body rows that other components use. */
  reservedRows?: number;
  /** If true, the pane starts at the last line and scrolls as lines are added. */
  followsEnd?: boolean;
  /** If true, the arrow keys scroll in addition to PgUp and PgDn. */
  scrollsWithArrows?: boolean;
}

export function Pane({ lines, reservedRows = 0, followsEnd, scrollsWithArrows }: PaneProps): ReactNode {
  const { columns } = useWindowSize();
  const rows = Math.max(1, useBodyRows() - reservedRows);
  const wrapped = useMemo(() => lines.flatMap((line) => wrapLine(line, columns)), [lines, columns]);
  const [scrollOffset, setScrollOffset] = useState<number>();
  const visibleRows = wrapped.length > rows ? rows - 1 : rows;
  const maxOffset = Math.max(0, wrapped.length - visibleRows);
  const offset = Math.min(maxOffset, scrollOffset ?? (followsEnd ? maxOffset : 0));
  useInput((_input, key) => {
    const step =
      (Number(key.pageDown) - Number(key.pageUp)) * (visibleRows - 1) +
      (scrollsWithArrows ? Number(key.downArrow) - Number(key.upArrow) : 0);
    if (step !== 0)
      setScrollOffset(
        followsEnd && offset + step >= maxOffset ? undefined : Math.max(0, Math.min(maxOffset, offset + step)),
      );
  });
  return (
    <Box flexDirection="column" height={rows} flexShrink={0}>
      {wrapped.slice(offset, offset + visibleRows).map((line, index) => (
        <Row key={index} line={line} />
      ))}
      {visibleRows < rows && (
        <Row line={{ text: `${offset} lines above, ${maxOffset - offset} below. PgUp and PgDn scroll.`, dim: true }} />
      )}
    </Box>
  );
}

interface BrowserProps<Item> {
  items: readonly Item[] | undefined;
  selected: Item | undefined;
  formatLabel: (item: Item) => Line;
  /** Returns the detail lines of the selected item. */
  formatDetail: (item: Item) => Line[];
  emptyMessage: string;
}

/** A list with a detail pane for the selected item. */
export function Browser<Item>({
  items,
  selected,
  formatLabel,
  formatDetail,
  emptyMessage,
}: BrowserProps<Item>): ReactNode {
  const bodyRows = useBodyRows();
  if (!items || selected === undefined) return <Pane lines={[{ text: items ? emptyMessage : "Loading…" }]} />;
  const menuRows = Math.max(1, Math.min(items.length, Math.floor(bodyRows / 5)));
  return (
    <>
      <Menu items={items} selected={selected} rows={menuRows} formatLabel={formatLabel} />
      <Pane key={items.length - items.indexOf(selected)} reservedRows={menuRows + 1} lines={formatDetail(selected)} />
    </>
  );
}

interface ScreenProps {
  keys: string;
  /** A confirmation prompt that the next key answers. It takes precedence over `error` and `message`. */
  prompt?: Line | undefined;
  error?: string | undefined;
  message?: Line | undefined;
  children: ReactNode;
}

export function Screen({ keys, prompt, error, message, children }: ScreenProps): ReactNode {
  const { columns } = useWindowSize();
  const bodyRows = useBodyRows();
  const line = prompt ?? (error === undefined ? (message ?? { text: "" }) : { text: error, color: "red" });
  const notice = wrapLine({ ...line, text: toSingleLine(line.text, 400) }, columns).slice(
    0,
    prompt ? bodyRows : bodyRows - MIN_BODY_ROWS + 1,
  );
  const extraRows = notice.length - 1;
  return (
    <>
      <Box flexDirection="column" height={bodyRows - extraRows} overflow="hidden" flexShrink={0}>
        <ExtraNoticeRowsContext value={extraRows}>{children}</ExtraNoticeRowsContext>
      </Box>
      {notice.map((row, index) => (
        <Row key={index} line={row} />
      ))}
      <Row line={{ text: [keys, "Tab next screen", "Ctrl-C leave"].filter(Boolean).join(" · "), dim: true }} />
    </>
  );
}
