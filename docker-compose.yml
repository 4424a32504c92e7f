# Needs POSTGRES_PASSWORD and REDIS_PASSWORD in a file called .env: see docs/operations.md.

# Volumes are named after the project. Without this, a new version in another folder would start on empty ones.
name: nangkhieu

x-product: &product
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgresql://nangkhieu:${POSTGRES_PASSWORD:?set it in .env}@database:5432/nangkhieu
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    NANGKHIEU_URL: ${NANGKHIEU_URL:-}
    NANGKHIEU_SECRET_KEY: ${NANGKHIEU_SECRET_KEY:-}
    NANGKHIEU_WEB_PROCESSES: ${NANGKHIEU_WEB_PROCESSES:-}
    NANGKHIEU_DAILY_BACKUPS: ${NANGKHIEU_DAILY_BACKUPS:-}
  volumes:
    - data:/data
  depends_on:
    database: { condition: service_healthy }
    redis: { condition: service_healthy }

x-patience: &patience
  interval: 30s
  timeout: 20s
  # The first start compiles the mining kernels.
  start_period: 5m

services:
  web:
    <<: *product
    command: [nangkhieu, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"]

  worker:
    <<: *product
    command: [nangkhieu, worker, --lane, long]
    healthcheck:
      <<: *patience
      test: [CMD, nangkhieu, health, long_worker]

  quick-worker:
    <<: *product
    command: [nangkhieu, worker, --lane, quick]
    healthcheck:
      <<: *patience
      test: [CMD, nangkhieu, health, quick_worker]

  database:
    image: postgres:17
    restart: unless-stopped
    # Parallel queries share memory, and fail within Docker's usual 64 MB.
    shm_size: 512mb
    # Its log would otherwise quote the rows of failed statements.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse, -c, max_connections=300]
    environment:
      POSTGRES_USER: nangkhieu
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, nangkhieu]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only calls to the workers, which are sent again if lost, so nothing is saved.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      retries: 12

volumes:
  data:
  database:
