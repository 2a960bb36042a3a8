# POSTGRES_PASSWORD=$(openssl rand -hex 16) in a file named .env, then: docker compose up -d
services:
  remit:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    # Any of Remit's settings may stand there too.
    env_file: [{ path: .env, required: false }]
    environment:
      DATABASE_URL: postgres://remit:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/remit
      REMIT_PUBLIC_URL: ${REMIT_PUBLIC_URL:-}
    volumes: ["home:/data"]
    depends_on:
      postgres: { condition: service_healthy }
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: remit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=remit"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  postgres:
