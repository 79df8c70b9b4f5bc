// The form that uploads 10-K files and companyfacts files. One file's error does not stop the others.
import { useState, type ReactNode } from "react";
import type { FilingDefaults } from "../../domain/filings/requests.ts";
import { formatCount } from "../format.ts";
import { api } from "../http.ts";
import { ErrorMessage } from "../kit/components.tsx";
import { FileField, readTextFile } from "../kit/files.tsx";
import { Form, useForm } from "../kit/form.tsx";
import { fetchFilings } from "./stored-filings.tsx";

interface UploadResult {
  filingCount: number;
  /** The number of filings that got their ground truth from companyfacts. */
  matchedCount: number;
  errors: string[];
}

function parseCompanyFacts(text: string): Record<string, unknown> & { cik: number } {
  try {
    const companyFacts = JSON.parse(text) as Record<string, unknown>;
    const cik = Number(companyFacts["cik"]);
    if (Number.isSafeInteger(cik)) return { ...companyFacts, cik };
  } catch {
    // Invalid JSON gets the same error as JSON without a CIK.
  }
  throw new Error("The file is not a companyfacts file in the SEC's format.");
}

/** Adds the facts to each stored filing of their CIK that has no ground truth, and returns the number of those. */
async function uploadCompanyFacts(text: string): Promise<number> {
  const companyFacts = parseCompanyFacts(text);
  const filings = (await fetchFilings(String(companyFacts.cik))).filter(({ cik }) => cik === companyFacts.cik);
  if (filings.length === 0) throw new Error("No stored 10-K is of this company. Upload the 10-K first.");
  const candidates = filings.filter(({ hasTruth }) => !hasTruth);
  let matchedCount = 0;
  for (const { id } of candidates.filter(({ accession }) => accession !== null)) {
    const filing = await (await api.filings.facts.$post({ json: { filingId: id, companyFacts } })).json();
    if (filing.hasTruth) matchedCount += 1;
  }
  if (matchedCount === 0 && candidates.length > 0)
    throw new Error(
      `It has no figures under the accession number of ${candidates.map(({ source }) => source).join(", ")}.`,
    );
  return matchedCount;
}

function describeUpload({ filingCount, matchedCount, errors }: UploadResult): string {
  const sentences = [
    filingCount > 0 && `Stored ${formatCount(filingCount, "filing")}.`,
    matchedCount > 0 && `Added XBRL figures to ${formatCount(matchedCount, "filing")}.`,
  ].filter(Boolean);
  return sentences.join(" ") || (errors.length === 0 ? "These companies' filings already have XBRL figures." : "");
}

export function UploadForm({ defaults: { maxFileBytes } }: { defaults: FilingDefaults }): ReactNode {
  const [filingFiles, setFilingFiles] = useState<File[]>([]);
  const [factsFiles, setFactsFiles] = useState<File[]>([]);
  const [progress, setProgress] = useState("");
  // A new key clears the file inputs.
  const [uploadCount, setUploadCount] = useState(0);

  async function uploadFiles(): Promise<{ json(): Promise<unknown> }> {
    const files = [...filingFiles, ...factsFiles];
    if (files.length === 0) throw new Error("Choose at least one file.");
    const result: UploadResult = { filingCount: 0, matchedCount: 0, errors: [] };
    // Sequential, to limit the number of documents in memory.
    for (const [index, file] of files.entries()) {
      setProgress(`Reading ${file.name} (${index + 1} of ${files.length})…`);
      try {
        const content = await readTextFile(file, maxFileBytes);
        if (index < filingFiles.length) {
          await api.filings.$post({ json: { name: file.name, content } });
          result.filingCount += 1;
        } else result.matchedCount += await uploadCompanyFacts(content);
      } catch (error) {
        const { message } = error as Error;
        result.errors.push(message.startsWith(file.name) ? message : `${file.name}: ${message}`);
      }
    }
    return Response.json(result);
  }

  const form = useForm({
    draftKey: "filing upload",
    defaults: {},
    send: uploadFiles,
    onSuccess() {
      setFilingFiles([]);
      setFactsFiles([]);
      setUploadCount(uploadCount + 1);
    },
  });
  const result = form.data as UploadResult | undefined;
  const summary = result && describeUpload(result);
  return (
    <Form form={form} submitLabel="Upload">
      <FileField
        key={`filings ${uploadCount}`}
        label="10-K files"
        hint={`HTML or text, gzipped or not, up to ${maxFileBytes / 1e6} MB each.`}
        accept=".htm,.html,.xhtml,.txt,.md,.gz"
        multiple
        onChange={setFilingFiles}
      />
      <FileField
        key={`facts ${uploadCount}`}
        label="Companyfacts files (optional)"
        hint="The SEC's JSON for a company. A 10-K with no XBRL inside needs it to be scored."
        accept=".json,.gz"
        multiple
        onChange={setFactsFiles}
      />
      {(form.isPending || summary) && (
        <p className="notice" role="status">
          {form.isPending ? progress : summary}
        </p>
      )}
      <ErrorMessage error={result?.errors.join("\n") || undefined} />
    </Form>
  );
}
