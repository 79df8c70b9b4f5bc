// Lists the imported universes and their members, and uploads a universe file.
import { useState, type ReactNode } from "react";
import type * as universe from "../../domain/research/universe.ts";
import { useRead } from "../client.ts";
import { api } from "../http.ts";
import { formatCount } from "../format.ts";
import { useAction } from "../kit/action.tsx";
import { Card, ErrorMessage, Notes, QueryBoundary } from "../kit/components.tsx";
import type { Confirmation } from "../kit/confirmation.tsx";
import { FileField, readTextFile } from "../kit/files.tsx";
import { Form, LabeledControl, SelectField, TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { Table } from "../kit/table.tsx";

const routes = api.universes;
/** The type ties it to the server's limit, whose module would add zod to the page's script. */
const MAX_UNIVERSE_BYTES: typeof universe.MAX_UNIVERSE_BYTES = 10_000_000;

export function useUniverses() {
  return useRead(["universes"], () => routes.$get(), { watch: ["universes"] });
}

/** Names the personas that use the universe `name`. */
async function describeUsage(name: string): Promise<string> {
  const portfolios = await (await routes[":name"].portfolios.$get({ param: { name } })).json();
  const names = new Intl.ListFormat("en").format(portfolios.map((portfolio) => portfolio.name));
  return portfolios.length === 0 ? "No persona uses it." : `It is used by ${names}.`;
}

function MemberList({ name }: { name: string }): ReactNode {
  const [date, setDate] = useState("");
  const query = useRead(
    ["universe", name, date],
    () => routes[":name"].$get({ param: { name }, query: { date: date || undefined } }),
    { watch: [{ table: "universes", id: name }, "home_state"] },
  );
  return (
    <div className="stack">
      <LabeledControl label={`Members of ${name} on`}>
        {(control) => <input {...control} type="date" value={date} onChange={({ target }) => setDate(target.value)} />}
      </LabeledControl>
      <QueryBoundary query={query}>
        {({ date: memberDate, members, notes }) => (
          <>
            <p>
              <strong>
                {formatCount(members.length, "member")} on {memberDate}:
              </strong>{" "}
              {members.join(", ")}
            </p>
            <Notes notes={notes} />
          </>
        )}
      </QueryBoundary>
    </div>
  );
}

function UploadForm({ existingNames }: { existingNames: string[] }): ReactNode {
  const [file, setFile] = useState<File>();
  const form = useForm({
    draftKey: "import universe",
    defaults: { name: "", dates: "" },
    async confirm(values): Promise<Confirmation | undefined> {
      const name = values.name.trim().toLowerCase();
      if (!existingNames.includes(name)) return undefined;
      return {
        title: `Change the universe ${name}?`,
        message: `The file replaces or updates its members. ${await describeUsage(name)}`,
        action: "Import",
      };
    },
    async send({ name, dates }) {
      if (!file) throw new Error("Choose a file.");
      const content = await readTextFile(file, MAX_UNIVERSE_BYTES);
      return routes.$post({
        json: { name, fileName: file.name, content, dates: toOptionalText(dates) as universe.UniverseImport["dates"] },
      });
    },
  });
  const { data } = form;
  return (
    <Form form={form} submitLabel="Import">
      <h3>Import a file</h3>
      <p className="muted">
        The file lists tickers, or has the header <code>ticker,start_date,end_date</code> or <code>date,tickers</code>.
        It replaces a universe of the same name. A file with the header <code>date,add,remove</code> updates one.
      </p>
      <div className="fields two">
        <TextField
          form={form}
          name="name"
          label="Name"
          required
          maxLength={40}
          placeholder="sp500"
          autoCapitalize="off"
        />
        <SelectField
          form={form}
          name="dates"
          label="Date order"
          options={[
            ["", "Detect it"],
            ["dmy", "Day first"],
            ["mdy", "Month first"],
          ]}
        />
      </div>
      <FileField label="File" required accept=".csv,.tsv,.txt,.gz" onChange={([chosenFile]) => setFile(chosenFile)} />
      <div className="stack" role="status">
        {data && (
          <Notes
            notes={[
              `Imported the ${data.format}. ${data.name} has ${formatCount(data.memberCount, "member")}.`,
              ...data.notes,
            ]}
          />
        )}
      </div>
    </Form>
  );
}

export function UniversePanel(): ReactNode {
  const [selectedName, setSelectedName] = useState<string>();
  const query = useUniverses();
  const remove = useAction({
    confirm: async (name: string) => ({
      title: `Remove the universe ${name}?`,
      message: `${await describeUsage(name)} It cannot be screened until you import it again.`,
      action: "Remove",
    }),
    send: (name: string) => routes[":name"].$delete({ param: { name } }),
  });
  const selected = query.data?.find(({ name }) => name === selectedName);
  return (
    <Card title="Universes">
      <div className="stack">
        <QueryBoundary query={query}>
          {(universes) => (
            <Table
              label="Imported universes"
              rows={universes}
              emptyMessage="No universe has been imported."
              columns={[
                [
                  "Name",
                  ({ name, isDated, firstDate, lastDate }) => (
                    <>
                      {name}
                      <small>{isDated ? `${firstDate} to ${lastDate}` : "Undated: survivorship bias"}</small>
                    </>
                  ),
                ],
                [">Members~", ({ memberCount }) => memberCount.toLocaleString("en-US")],
                [">All tickers~", ({ tickerCount }) => tickerCount.toLocaleString("en-US")],
                [
                  ">Actions",
                  ({ name }) => (
                    <div className="row end row-actions">
                      <button
                        aria-label={`Show ${name}`}
                        aria-expanded={name === selectedName}
                        onClick={() => setSelectedName(name === selectedName ? undefined : name)}
                      >
                        Show
                      </button>
                      <button
                        aria-label={`Remove ${name}`}
                        aria-disabled={remove.isPending}
                        onClick={() => remove.run(name)}
                      >
                        Remove
                      </button>
                    </div>
                  ),
                ],
              ]}
            />
          )}
        </QueryBoundary>
        <ErrorMessage error={remove.error} />
        {selected && <MemberList key={selected.name} name={selected.name} />}
        <UploadForm existingNames={query.data?.map(({ name }) => name) ?? []} />
      </div>
    </Card>
  );
}
