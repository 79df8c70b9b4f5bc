# Needs POSTGRES_PASSWORD and COUNCIL_TOKEN in .env. See docs/operations.md.
name: trade-council

x-council: &council
  build: .
  init: true
  restart: unless-stopped
  # Passes every other setting, including each model vendor's key and address.
  env_file: [{ path: .env, required: false }]
  environment:
    COUNCIL_HOME: /data
    COUNCIL_HOST: 0.0.0.0
    COUNCIL_PORT: "4300"
    COUNCIL_TOKEN: ${COUNCIL_TOKEN:?Set it in .env, from openssl rand -hex 24}
    COUNCIL_TEMPORAL_UI_URL: http://127.0.0.1:8233
    DATABASE_URL: postgres://council:${POSTGRES_PASSWORD:?Set it in .env, from openssl rand -hex 24}@postgres:5432/council
    TEMPORAL_ADDRESS: temporal:7233
  volumes: [home:/data]
  depends_on:
    postgres: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: council
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, from openssl rand -hex 24}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because the image's first start answers on the socket before it is ready.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=council]
      interval: 3s
      retries: 30

  # Creates Temporal's two databases, and brings their schemas to the server's version.
  temporal-schema:
    image: &admin-tools temporalio/admin-tools:1.29.1-tctl-1.18.4-cli-1.5.0
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: council
      SQL_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, from openssl rand -hex 24}
    entrypoint: [sh, -ec]
    command:
      - |
        for schema in temporal visibility; do
          [ $$schema = temporal ] && export SQL_DATABASE=temporal || export SQL_DATABASE=temporal_visibility
          temporal-sql-tool create
          temporal-sql-tool setup-schema --version 0.0
          temporal-sql-tool update-schema --schema-dir /etc/temporal/schema/postgresql/v12/$$schema/versioned
        done
    depends_on:
      postgres: { condition: service_healthy }

  temporal-namespace:
    image: *admin-tools
    restart: on-failure:10
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [sh, -c]
    command:
      - temporal operator namespace describe --namespace default || temporal operator namespace create --namespace default --retention 720h
    depends_on:
      temporal: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: council
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?Set it in .env, from openssl rand -hex 24}
      BIND_ON_IP: 0.0.0.0
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 60

  temporal-ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8080"]
      interval: 10s

  api:
    <<: *council
    command: [api]
    ports: ["127.0.0.1:4300:4300"]

  worker:
    <<: *council
    command: [worker]
    deploy: { replicas: 2 }

volumes:
  postgres:
  home:
