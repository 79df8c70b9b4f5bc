// Exports, clones, archives and restores a portfolio.
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { buildPortfolioPath } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card, ErrorMessage } from "../kit/components.tsx";
import { saveFile } from "../kit/files.tsx";
import { CheckField, Form, TextField, useForm } from "../kit/form.tsx";
import type { Portfolio, SaveState } from "./shared.tsx";

export function Export({ id }: Portfolio): ReactNode {
  const download = useMutation({
    async mutationFn(format: "csv" | "json") {
      const response = await (format === "csv"
        ? api.portfolios[":id"]["export.csv"].$get(toIdParameter(id))
        : api.portfolios[":id"]["export.json"].$get(toIdParameter(id)));
      saveFile(`${id}.${format}`, await response.blob());
    },
  });
  return (
    <Card title="Export">
      <p className="muted">
        The CSV file is the whole ledger, for a spreadsheet. The JSON file is a state file, from which a{" "}
        <Link href="/new">new persona</Link> can start.
      </p>
      <ErrorMessage error={download.error} />
      <div className="row end">
        <button onClick={() => download.mutate("csv")}>Export CSV</button>
        <button onClick={() => download.mutate("json")}>Export JSON</button>
      </div>
    </Card>
  );
}

export function CloneForm({ id, name }: Portfolio): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    draftKey: `clone ${id}`,
    defaults: { id: "", withHoldings: false },
    confirm: ({ withHoldings }) => ({
      title: `Clone ${name}?`,
      message: `The copy starts with ${withHoldings ? "the same cash, holdings and trades" : "the persona's initial amount"}. Its schedule is paused.`,
      action: "Clone it",
    }),
    send: (values, header) =>
      api.portfolios[":id"].clone.$post({ ...toIdParameter(id), header, json: { ...values, id: values.id.trim() } }),
    onSuccess(copy) {
      const state: SaveState = {
        notes: ["This is the copy. Edit its persona to give it its own name.", ...copy.notes],
      };
      navigate(buildPortfolioPath(copy.id), { state });
    },
  });
  return (
    <Card title="Clone">
      <Form form={form} submitLabel="Clone">
        <TextField form={form} name="id" label="Id of the copy" required maxLength={80} />
        <CheckField form={form} name="withHoldings" label="Also copy the cash, holdings and trades" />
      </Form>
    </Card>
  );
}

export function RestoreButton({ id, name }: Portfolio): ReactNode {
  return (
    <ActionButton
      className="primary"
      confirm={{
        title: `Restore ${name}?`,
        message: "It returns to the overview, with its schedule paused.",
        action: "Restore it",
      }}
      send={() => api.portfolios[":id"].restore.$post(toIdParameter(id))}
    >
      Restore
    </ActionButton>
  );
}

export function Archive({ id, name }: Portfolio): ReactNode {
  return (
    <Card title="Archive">
      <p className="muted">An archived portfolio stops, and leaves the totals. Nothing is deleted.</p>
      <div className="row end">
        <ActionButton
          confirm={{
            title: `Archive ${name}?`,
            message: "It stops running and trading. You can restore it later, from the overview.",
            action: "Archive it",
          }}
          send={() => api.portfolios[":id"].archive.$post(toIdParameter(id))}
        >
          Archive
        </ActionButton>
      </div>
    </Card>
  );
}
