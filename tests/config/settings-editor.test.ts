import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import * as fc from "fast-check";
import { parseEnvText, setEnvVariable } from "../../config/env-file.ts";
import { createLiveSettings } from "../../config/live-settings.ts";
import { createSettingsEditor } from "../../config/settings-editor.ts";
import { loadSettings } from "../../config/settings.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { createLogger } from "../../workers/log.ts";
import { SEEDED } from "../support/fixtures.ts";

/** No test here sends a request. */
const ADDRESS = "http://models.invalid";
let directory;
let home;
let envFile;

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "council-editor-"));
  home = join(directory, "home");
  envFile = join(home, ".env");
  mkdirSync(home);
});
afterEach(() => rmSync(directory, { recursive: true }));

function createProcessSettings(env = {}, workingDirectory = directory) {
  const liveSettings = createLiveSettings(loadSettings({ COUNCIL_HOME: home, ...env }, workingDirectory));
  return { ...liveSettings, ...createSettingsEditor(liveSettings.getSettings) };
}

test("a key is stored with mode 0600, replaces its old entries, and leaves other lines unchanged", () => {
  writeFileSync(
    envFile,
    "# Mine\r\nexport openai_api_key = old-key-1\r\nOTHER='a b'\r\nOPENAI_API_KEY=old-key-2\r\nLAST=1",
  );
  const server = createProcessSettings();
  server.saveKey({ provider: "openai", key: "new#key$HOME" });
  expect(readFileSync(envFile, "utf8")).toBe("# Mine\r\nOTHER='a b'\r\nLAST=1\r\nOPENAI_API_KEY='new#key$HOME'\r\n");
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  expect(readdirSync(home)).toEqual([".env"]);
  expect(server.getSettings().OPENAI_API_KEY).toBe("new#key$HOME");
  expect(JSON.stringify(server.describeSettings())).not.toContain("new#key");
});

test("any value is stored exactly or refused, and changes no other variable", async () => {
  const unit = fc.constantFrom("a", " ", "'", '"', "`", "#", "\\", "\n", "\r", "$", "B=2");
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, minLength: 1, maxLength: 6 }), async (value) => {
      let text;
      try {
        text = setEnvVariable("B='1'\n", "A", value);
      } catch (error) {
        return error instanceof DomainError;
      }
      expect(parseEnvText(`${text}C=3\n`)).toEqual({ A: value, B: "1", C: "3" });
      return text.split(/[\r\n]/).length === 3;
    }),
    SEEDED,
  );
});

test.each(["another directory", "the home"])(
  "a worker started in %s follows each change, and redacts old keys",
  (name) => {
    writeFileSync(envFile, "GROQ_API_KEY=first-groq-key\n");
    const server = createProcessSettings();
    const worker = createProcessSettings({}, name === "the home" ? home : directory);
    const log = createLogger(worker);
    server.saveKey({ provider: "groq", key: "second-groq-key" });
    expect(worker.getSettings().GROQ_API_KEY).toBe("second-groq-key");
    server.removeKey("groq");
    expect(worker.getSettings().GROQ_API_KEY).toBeUndefined();
    server.saveKey({ provider: "xai", key: "unused-xai-key" });
    const write = jest.spyOn(process.stderr, "write").mockReturnValue(true);
    log.error("first-groq-key second-groq-key unused-xai-key");
    const [[line]] = write.mock.calls;
    write.mockRestore();
    expect(line).toContain("[redacted] [redacted] [redacted]");
  },
);

test("other settings, and a key for a changed address, wait for a restart", () => {
  const server = createProcessSettings();
  writeFileSync(envFile, `COUNCIL_MARKET=files\nOPENAI_BASE_URL=${ADDRESS}\nOPENAI_API_KEY=gateway-key\n`);
  expect(server.getSettings().COUNCIL_MARKET).toBe("yahoo");
  expect(server.getSettings().OPENAI_API_KEY).toBeUndefined();
  expect(() => server.saveKey({ provider: "openai", key: "gateway-key" })).toThrow("Restart the server first");
});

test("a new address is refused with a stored key, and never receives a worker's own key", () => {
  const server = createProcessSettings();
  const worker = createProcessSettings({ OLLAMA_API_KEY: "key-of-the-worker" });
  expect(() => server.saveKey({ provider: "openai", key: "some-new-key", baseUrl: ADDRESS })).toThrow(
    "only as OPENAI_BASE_URL",
  );
  server.saveKey({ provider: "ollama", key: "stored-key" });
  expect(() => server.saveKey({ provider: "ollama", baseUrl: ADDRESS })).toThrow("never sent to a new address");
  expect(() => server.saveKey({ provider: "azure", baseUrl: ADDRESS })).toThrow("Enter the Azure key");
  server.saveKey({ provider: "ollama", key: "entered-again", baseUrl: ADDRESS });
  expect(server.getSettings()).toMatchObject({ OLLAMA_BASE_URL: ADDRESS, OLLAMA_API_KEY: "entered-again" });
  expect(worker.getSettings().OLLAMA_BASE_URL).not.toBe(ADDRESS);
});

test.each([
  ["OPENAI_API_KEY=local-key", "OPENAI_API_KEY is set in the .env file of the server's working directory"],
  [`OPENAI_BASE_URL=${ADDRESS}`, "A key stored here is not sent to it"],
])("with %s in the working directory's .env, a key is refused", (line, expectedMessage) => {
  writeFileSync(join(directory, ".env"), line);
  expect(() => createProcessSettings().saveKey({ provider: "openai", key: "some-new-key" })).toThrow(expectedMessage);
  expect(readdirSync(home)).toEqual([]);
});

test("a key is refused if the working directory's .env selects a home that sets its address", () => {
  writeFileSync(join(directory, ".env"), "COUNCIL_HOME=home");
  writeFileSync(envFile, `OPENAI_BASE_URL=${ADDRESS}`);
  const server = createProcessSettings({ COUNCIL_HOME: undefined });
  expect(() => server.saveKey({ provider: "openai", key: "some-new-key" })).toThrow("is not sent to it");
});
