// The forms that store a provider's key and the contact for EDGAR.
import { useState, type ReactNode } from "react";
import type { SettingsView } from "../../domain/setup/settings.ts";
import { useRead } from "../client.ts";
import { api } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { ErrorMessage, Notes } from "../kit/components.tsx";
import { Form, LabeledControl, TextField, toOptionalText, useForm } from "../kit/form.tsx";

export type KeyStatus = SettingsView["keys"][number];

const DEFAULT_OLLAMA_ADDRESS = "http://localhost:11434";
export const SOURCE_LABELS = {
  home: "the home's .env file",
  environment: "the server's environment",
  "working-directory": "the .env file of the server's working directory",
};

export function useSettings() {
  return useRead(["settings"], () => api.settings.$get(), { watch: [] });
}

export function isProviderConfigured({ provider, source, address, problem }: KeyStatus): boolean {
  if (provider === "ollama") return address !== null || source !== null;
  return source !== null && problem === null && (provider !== "azure" || address !== null);
}

/** Render it with the provider as its React key, so that a typed key is never submitted for another provider. */
export function KeyForm({ status, onChange }: { status: KeyStatus; onChange?: () => void }): ReactNode {
  const { provider, label, source, address, isAddressEditable, problem } = status;
  // The form's values are stored as a draft, so the key is kept outside them.
  const [key, setKey] = useState("");
  const isOllama = provider === "ollama";
  const form = useForm({
    draftKey: `key ${provider}`,
    defaults: { key: "", baseUrl: address ?? (isOllama ? DEFAULT_OLLAMA_ADDRESS : "") },
    confirm: () =>
      source === null || key.trim() === ""
        ? undefined
        : { title: `Replace the ${label} key?`, message: "The next request uses the new key.", action: "Replace" },
    send({ baseUrl }) {
      const isAddressSent = isAddressEditable && (baseUrl.trim() !== address || key.trim() === "");
      return api.settings.keys.$post({
        json: { provider, key: toOptionalText(key), baseUrl: isAddressSent ? toOptionalText(baseUrl) : undefined },
      });
    },
    onSuccess: () => (setKey(""), onChange?.()),
  });
  if (source !== null && source !== "home")
    return (
      <>
        <Notes notes={[`The ${label} key comes from ${SOURCE_LABELS[source]}, and can be changed only there.`]} />
        <ErrorMessage error={problem} />
      </>
    );
  const removeButton = source === "home" && (
    <ActionButton
      send={() => api.settings.keys.remove.$post({ json: { provider } })}
      onSuccess={onChange}
      confirm={{
        title: `Remove the ${label} key?`,
        message: "Anything that needs it fails until you enter a key again, including scheduled runs.",
        action: "Remove",
      }}
    >
      Remove key
    </ActionButton>
  );
  const hint =
    source === null
      ? `${isOllama ? "A local server needs none. " : ""}It is stored on the server, and never shown again.`
      : "A key is stored. Enter another to replace it.";
  return (
    <Form form={form} submitLabel={isOllama ? "Save" : "Save key"} actions={removeButton}>
      {isAddressEditable && (
        <TextField
          form={form}
          name="baseUrl"
          label="Address"
          inputMode="url"
          autoCapitalize="off"
          placeholder={isOllama ? undefined : "https://RESOURCE.openai.azure.com"}
        />
      )}
      <LabeledControl
        label={`${label} key`}
        hint={address !== null && !isAddressEditable ? `${hint} It is sent to ${address}.` : hint}
        error={form.errorsByField.get("key")}
      >
        {(control) => (
          <input
            {...control}
            type="password"
            autoComplete="off"
            value={key}
            onChange={({ target }) => (setKey(target.value), form.reset())}
          />
        )}
      </LabeledControl>
      <ErrorMessage error={problem} />
    </Form>
  );
}

export function SecContactForm({ value, source }: SettingsView["secUserAgent"]): ReactNode {
  const form = useForm({
    draftKey: "sec contact",
    defaults: { userAgent: value ?? "" },
    send: ({ userAgent }) =>
      api.settings["sec-user-agent"].$post({ json: { userAgent: toOptionalText(userAgent) ?? null } }),
  });
  if (source !== null && source !== "home")
    return <Notes notes={[`Your contact for the SEC is ${value}. It comes from ${SOURCE_LABELS[source]}.`]} />;
  const isSaved = form.data !== undefined && form.values.userAgent === (value ?? "");
  return (
    <Form
      form={form}
      submitLabel="Save contact"
      actions={
        <span className="muted" role="status">
          {isSaved && "Saved."}
        </span>
      }
    >
      <TextField
        form={form}
        name="userAgent"
        label="Contact for the SEC"
        placeholder="Name contact@example.com"
        hint="The SEC requires a name and an email address with each download of 10-Ks and fundamentals."
      />
    </Form>
  );
}
