// The form that imports SEC companyfacts files.
import { useState, type ReactNode } from "react";
import type { FactsImport } from "../../domain/research/facts-import.ts";
import { api } from "../http.ts";
import { Card, ErrorMessage } from "../kit/components.tsx";
import { FileField } from "../kit/files.tsx";
import { Form, TextField, toOptionalText, useForm } from "../kit/form.tsx";

function readUploadFile(file: File): Promise<FactsImport["files"][number]> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.onload = () =>
      resolve({ name: file.name, content: (reader.result as string).split(",")[1] ?? "", encoding: "base64" });
    reader.readAsDataURL(file);
  });
}

export function FundamentalsUpload(): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const form = useForm({
    draftKey: "import fundamentals",
    defaults: { ticker: "" },
    confirm: () => ({
      title: "Import these fundamentals?",
      message: "Each file replaces the stored fundamentals of its company.",
      action: "Import",
    }),
    async send({ ticker }) {
      const request = { files: await Promise.all(files.map(readUploadFile)), ticker: toOptionalText(ticker) };
      return api.fundamentals.$post({}, { init: { body: JSON.stringify(request) } });
    },
  });
  const { imported = [], failed = [] } = form.data ?? {};
  return (
    <Card title="Import fundamentals">
      <Form form={form} submitLabel="Import">
        <p className="muted">
          Choose SEC companyfacts files, gzipped or not. They do not name their tickers, so also choose the SEC's
          company_tickers.json, or type the ticker of a single file.
        </p>
        <FileField label="Files" required multiple accept=".json,.gz" onChange={setFiles} />
        <TextField form={form} name="ticker" label="Ticker (optional)" autoCapitalize="characters" />
        {failed.map(({ file, reason }, index) => (
          <ErrorMessage key={index} error={`${file}: ${reason}`} />
        ))}
        {imported.length > 0 && <p role="status">Imported {imported.map((item) => item.ticker).join(", ")}.</p>}
      </Form>
    </Card>
  );
}
