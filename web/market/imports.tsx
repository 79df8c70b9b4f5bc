// The forms that import price files and a news file.
import { useState, type ReactNode } from "react";
import { MAX_IMPORT_BYTES, MAX_NEWS_BYTES, PRICE_FIELDS } from "../../domain/market/import-constants.ts";
import type { MarketDateView } from "../../domain/market/market-date.ts";
import type { NewsImported } from "../../domain/market/news.ts";
import type { Imported } from "../../domain/market/price-import.ts";
import { formatCount, formatQuantity } from "../format.ts";
import { api, ApiError } from "../http.ts";
import { Card, Notes } from "../kit/components.tsx";
import { FileField, readTextFile } from "../kit/files.tsx";
import { CheckField, Form, SelectField, TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { Table } from "../kit/table.tsx";
import { FoldedFields } from "../kit/folded-fields.tsx";

const DATE_ORDERS = [
  ["", "Detect it"],
  ["dmy", "Day first (dmy)"],
  ["mdy", "Month first (mdy)"],
] as const;
const DECIMAL_MARKS = [
  ["", "Detect it"],
  ["point", "Point: 1,234.5"],
  ["comma", "Comma: 1.234,5"],
] as const;

/** `inputKey` changes on `clearFiles`, because a file input can be emptied only by remounting it. */
function useChosenFiles(): {
  files: File[];
  setFiles: (files: File[]) => void;
  inputKey: number;
  clearFiles: () => void;
} {
  const [files, setFiles] = useState<File[]>([]);
  const [inputKey, setInputKey] = useState(0);
  return { files, setFiles, inputKey, clearFiles: () => (setFiles([]), setInputKey(inputKey + 1)) };
}

async function readUpload(file: File, maxBytes: number): Promise<{ name: string; content: string }> {
  return { name: file.name.replace(/\.gz$/i, ""), content: await readTextFile(file, maxBytes) };
}

/** Reads `files` one at a time, and throws as soon as their total exceeds `MAX_IMPORT_BYTES`. */
async function readPriceFiles(files: File[]): Promise<{ name: string; content: string }[]> {
  const uploads = [];
  let totalLength = 0;
  for (const file of files) {
    const upload = await readUpload(file, MAX_IMPORT_BYTES);
    totalLength += upload.content.length;
    if (totalLength > MAX_IMPORT_BYTES)
      throw new Error(
        `The files total over ${MAX_IMPORT_BYTES / 1e6} MB, the limit of one import. Import them in parts.`,
      );
    uploads.push(upload);
  }
  return uploads;
}

/** Parses `field=header` pairs that are separated by commas. */
function parseColumnMap(text: string): Record<string, string> | undefined {
  const entries = text
    .split(",")
    .filter((pair) => pair.trim() !== "")
    .map((pair) => {
      const [name = "", header = ""] = pair.split(/=(.*)/).map((part) => part.trim());
      const field = PRICE_FIELDS.find((candidate) => candidate === name.toLowerCase());
      if (field && header) return [field, header] as const;
      throw new ApiError(422, [
        `columns: "${pair.trim()}" must be a field and a header, as in close=Kurs. The fields are ${PRICE_FIELDS.join(", ")}.`,
      ]);
    });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function ImportResult({ imported, notes }: { imported: Imported[]; notes: string[] }): ReactNode {
  const rowCount = imported.reduce((total, { rows }) => total + rows, 0);
  const tickerCount = new Set(imported.map(({ ticker }) => ticker)).size;
  const tickerNotes = imported.flatMap(({ ticker, notes: messages }) => messages.map((note) => ({ ticker, note })));
  return (
    <>
      <p className="notice" role="status">
        Imported {formatCount(rowCount, "row")} for {formatCount(tickerCount, "ticker")}.
      </p>
      <Notes notes={notes} />
      {tickerNotes.length > 0 && (
        <Table
          label="Notes on the import"
          rows={[...Map.groupBy(tickerNotes, ({ note }) => note)]}
          emptyMessage=""
          initialRowCount={5}
          columns={[
            [
              "Notes on the import",
              ([note, items]) => (
                <>
                  {note}
                  <small>{items.map(({ ticker }) => ticker).join(", ")}</small>
                </>
              ),
            ],
          ]}
        />
      )}
    </>
  );
}

export function PriceImport({ marketDate }: { marketDate: MarketDateView | undefined }): ReactNode {
  const { files, setFiles, inputKey, clearFiles } = useChosenFiles();
  const movesLedgers =
    marketDate?.source === "files" && marketDate.followsLastDate && marketDate.lastProcessedDate !== null;
  const form = useForm({
    draftKey: "price import",
    defaults: { ticker: "", currency: "", dates: "", decimal: "", columns: "", replace: false as boolean },
    confirm: ({ replace }) => ({
      title: `Import ${formatCount(files.length, "file")}?`,
      message: [
        "Either all of the prices are stored, or none.",
        replace && "They overwrite stored prices that differ.",
        movesLedgers &&
          "The market date follows the last imported day, so later prices move every ledger forward, and a ledger cannot go back. To step through them, set the market date first.",
      ]
        .filter(Boolean)
        .join(" "),
      action: "Import",
    }),
    async send({ ticker, currency, dates, decimal, columns, replace }) {
      const request = {
        ticker: toOptionalText(ticker),
        currency: toOptionalText(currency),
        dates: toOptionalText(dates),
        decimal: toOptionalText(decimal),
        columns: parseColumnMap(columns),
        replace,
        files: await readPriceFiles(files),
      };
      return api.prices.$post({}, { init: { body: JSON.stringify(request) } });
    },
    onSuccess: clearFiles,
  });
  return (
    <Card title="Import prices">
      <Form form={form} submitLabel="Import prices">
        <FileField
          key={inputKey}
          label="Price files"
          hint={`CSV or TSV files with a date and a close for each day, up to ${MAX_IMPORT_BYTES / 1e6} MB in all. Exports of Yahoo, Nasdaq and Stooq import as they are.`}
          multiple
          required
          onChange={(chosenFiles) => (setFiles(chosenFiles), form.reset())}
        />
        <FoldedFields
          summary="Import options"
          hasError={form.errorsByField.size > 0}
          isEdited={Object.values(form.values).some(Boolean)}
        >
          <div className="fields two">
            <TextField form={form} name="ticker" label="Ticker" hint="By default a column, or the file's name." />
            <TextField form={form} name="currency" label="Currency" hint="By default a column, or the exchange's." />
            <SelectField form={form} name="dates" label="Date order" options={DATE_ORDERS} />
            <SelectField form={form} name="decimal" label="Decimal mark" options={DECIMAL_MARKS} />
          </div>
          <TextField
            form={form}
            name="columns"
            label="Column names"
            hint="For headers that are not recognized, as in date=Tag, close=Kurs."
          />
          <CheckField form={form} name="replace" label="Replace stored prices that differ" />
        </FoldedFields>
      </Form>
      {form.data && <ImportResult {...form.data} />}
    </Card>
  );
}

function describeNewsImport({ articles, tickers, repeated, undated, untitled }: NewsImported): string {
  return [
    `Imported ${formatCount(articles, "headline")} for ${formatCount(tickers, "ticker")}.`,
    repeated > 0 && `Stored already: ${formatQuantity(repeated)}.`,
    undated > 0 && `Dropped ${formatCount(undated, "item")} with no date.`,
    untitled > 0 && `Dropped ${formatCount(untitled, "item")} with no headline.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function NewsImport(): ReactNode {
  const { files, setFiles, inputKey, clearFiles } = useChosenFiles();
  const form = useForm({
    draftKey: "news import",
    defaults: { ticker: "", dates: "" },
    confirm: () => ({
      title: "Import these headlines?",
      message: "Later backtests show each headline to the agent from its date on. An import cannot be undone.",
      action: "Import",
    }),
    async send({ ticker, dates }) {
      const upload = await readUpload(files[0] as File, MAX_NEWS_BYTES);
      const request = { ...upload, ticker: toOptionalText(ticker), dates: toOptionalText(dates) };
      return api.news.$post({}, { init: { body: JSON.stringify(request) } });
    },
    onSuccess: clearFiles,
  });
  return (
    <Card title="Import news">
      <Form form={form} submitLabel="Import news">
        <FileField
          key={inputKey}
          label="News file"
          hint={`CSV or JSON with a date, a title and a ticker for each headline, up to ${MAX_NEWS_BYTES / 1e6} MB.`}
          required
          onChange={(chosenFiles) => (setFiles(chosenFiles), form.reset())}
        />
        <FoldedFields
          summary="News options"
          hasError={form.errorsByField.size > 0}
          isEdited={Object.values(form.values).some(Boolean)}
        >
          <div className="fields two">
            <TextField form={form} name="ticker" label="Ticker" hint="For headlines that name none." />
            <SelectField form={form} name="dates" label="Date order" options={DATE_ORDERS} />
          </div>
        </FoldedFields>
      </Form>
      {form.data && (
        <p className="notice" role="status">
          {describeNewsImport(form.data)}
        </p>
      )}
    </Card>
  );
}
