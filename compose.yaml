# Two servers on one database and one git remote. Not run by this project's tests. See docs/server.md.
x-server: &server
  build: .
  restart: unless-stopped
  command: [serve, --host, 0.0.0.0, --remote, "${GIT_REMOTE:-/shared/default.git}"]
  environment:
    REFLECT_TOKENS: /shared/tokens.json
    REFLECT_INDEX_POSTGRES_URL: postgresql://reflect@postgres/reflect
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
  depends_on:
    postgres: {condition: service_healthy}
    remote: {condition: service_completed_successfully}

services:
  one:
    <<: *server
    ports: ["127.0.0.1:8765:8765"]
    volumes: ["one:/data", "shared:/shared"]
  two:
    <<: *server
    ports: ["127.0.0.1:8766:8765"]
    volumes: ["two:/data", "shared:/shared"]

  # Stands in for a git host. Set GIT_REMOTE to a real one, so that the notes outlive this machine.
  remote:
    build: .
    entrypoint: [git, init, --quiet, --bare, --initial-branch=main, /shared/default.git]
    volumes: ["shared:/shared"]

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reflect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reflect]
      interval: 5s
    volumes: ["postgres:/var/lib/postgresql/data"]

volumes:
  one:
  two:
  shared:
  postgres:
