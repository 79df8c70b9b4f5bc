// Downloads a backtest's report and manifest, and replays an uploaded manifest.
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import type { Manifest, Report } from "../../domain/backtest/report.ts";
import { api, ApiError, toIdParameter } from "../http.ts";
import { Card, ErrorMessage } from "../kit/components.tsx";
import { FileField, readTextFile, saveFile } from "../kit/files.tsx";
import { Form, useForm } from "../kit/form.tsx";

const MAX_MANIFEST_BYTES = 500_000_000;

/** `resultsHash` covers all snapshot hashes, so a replay does not need `snapshots`. */
function removeSnapshots({ snapshots: _snapshots, ...manifest }: Manifest & { snapshots?: unknown }): Manifest {
  return manifest;
}

export function Downloads({ id, manifest }: Pick<Report, "id" | "manifest">): ReactNode {
  const download = useMutation({
    async mutationFn() {
      const response = await api.backtests[":id"].$get({ ...toIdParameter(id), query: { calls: "all" } });
      saveFile(`${id}.json`, await response.blob());
    },
  });
  const saveManifest = (): void =>
    saveFile(
      `${id}.manifest.json`,
      new Blob([JSON.stringify(removeSnapshots(manifest))], { type: "application/json" }),
    );
  return (
    <div className="row">
      <button disabled={download.isPending} onClick={() => download.mutate()}>
        Download report
      </button>
      <button onClick={saveManifest}>Download manifest</button>
      <ErrorMessage error={download.error} />
    </div>
  );
}

function createManifestError({ name }: File): Error {
  return new Error(`${name} is not a backtest's manifest or report. Choose the JSON file as it was downloaded.`);
}

async function readManifest(file: File): Promise<Manifest> {
  const text = await readTextFile(file, MAX_MANIFEST_BYTES);
  try {
    const json = JSON.parse(text) as Manifest & { manifest?: Manifest };
    return removeSnapshots(json.manifest ?? json);
  } catch {
    throw createManifestError(file);
  }
}

export function ReplayForm(): ReactNode {
  const [, navigate] = useLocation();
  const [files, setFiles] = useState<File[]>([]);
  const form = useForm({
    draftKey: "backtest replay",
    defaults: {},
    async send(_values, header) {
      const file = files[0] as File;
      return api.backtests.replay.$post({ json: await readManifest(file), header }).catch((error: unknown) => {
        throw error instanceof ApiError && error.status === 422 ? createManifestError(file) : error;
      });
    },
    onSuccess: ({ id }) => navigate(`/backtests/${id}`),
  });
  return (
    <Card title="Replay a backtest">
      <Form form={form} submitLabel="Replay">
        <FileField
          label="Manifest or report"
          hint="A replay recomputes the results from stored data and answers, and says whether they match. It calls no model."
          accept=".json,.gz"
          required
          onChange={(chosenFiles) => (setFiles(chosenFiles), form.reset())}
        />
      </Form>
    </Card>
  );
}
