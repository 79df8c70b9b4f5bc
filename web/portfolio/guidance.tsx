// A portfolio's standing guidance.
import type { ReactNode } from "react";
import { useRead, useStatus } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card, QueryBoundary } from "../kit/components.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import type { Portfolio } from "./shared.tsx";

export function Guidance({ id, archived }: Portfolio): ReactNode {
  const marketDate = useStatus().data?.market.date;
  const query = useRead(["guidance", id], () => api.portfolios[":id"].guidance.$get(toIdParameter(id)), {
    watch: [{ table: "guidance", id }, "home_state"],
  });
  const form = useForm({
    draftKey: `guidance ${id}`,
    defaults: { text: "", until: "" },
    confirm: ({ until }) => ({
      title: "Add this guidance?",
      message: `Every run through ${until} reads it.`,
      action: "Add it",
    }),
    send: (json, header) => api.portfolios[":id"].guidance.$post({ ...toIdParameter(id), header, json }),
  });
  return (
    <Card title="Standing guidance">
      <QueryBoundary query={query}>
        {(items) =>
          items.length === 0 ? (
            <p className="muted">None. Every run reads standing guidance, until its last day.</p>
          ) : (
            <ul className="list">
              {items.map(({ id: guidanceId, text, until }) => (
                <li key={guidanceId}>
                  <span className="prose">
                    {text}
                    <small>through {until}</small>
                  </span>
                  <div>
                    <ActionButton
                      className="link"
                      confirm={{
                        title: "Withdraw this guidance?",
                        message: "Later runs do not read it.",
                        action: "Withdraw it",
                      }}
                      send={() =>
                        api.portfolios[":id"].guidance[":guidanceId"].$delete({
                          param: { ...toIdParameter(id).param, guidanceId },
                        })
                      }
                    >
                      Withdraw
                    </ActionButton>
                  </div>
                </li>
              ))}
            </ul>
          )
        }
      </QueryBoundary>
      {!archived && (
        <Form form={form} submitLabel="Add guidance">
          <TextField form={form} name="text" label="New guidance" rows={2} required maxLength={2_000} />
          <TextField form={form} name="until" label="Last day" type="date" required min={marketDate} />
        </Form>
      )}
    </Card>
  );
}
