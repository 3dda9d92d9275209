# Two instances on one PostgreSQL, behind nginx. See docs/running/operating.md.

x-instance: &instance
  build: .
  command: ["serve", "--host", "0.0.0.0", "--workers", "2"]
  environment:
    PAIRGORA_DATA_DIR: /data  # each instance's volume
    DATABASE_URL: ${DATABASE_URL:-postgres://pairgora:${POSTGRES_PASSWORD}@db/pairgora}
    PAIRGORA_PUBLIC_URL: ${PAIRGORA_PUBLIC_URL:-http://localhost:8000}
    PAIRGORA_TRUSTED_PROXIES: 172.29.80.0/24,${PAIRGORA_TRUSTED_PROXIES:-}
    # The rest pass through from the shell or from .env. An empty one has its default.
    EMAIL_URL: ${EMAIL_URL:-}
    PAIRGORA_ALLOWED_ORIGINS: ${PAIRGORA_ALLOWED_ORIGINS:-}
    PAIRGORA_CIRCLE_ALLOWANCE: ${PAIRGORA_CIRCLE_ALLOWANCE:-}
    PAIRGORA_DEBUG: ${PAIRGORA_DEBUG:-}
    PAIRGORA_EMAIL_FROM: ${PAIRGORA_EMAIL_FROM:-}
    PAIRGORA_EMBEDDING_MODEL: ${PAIRGORA_EMBEDDING_MODEL:-}
    PAIRGORA_ENVELOPE_DAYS: ${PAIRGORA_ENVELOPE_DAYS:-}
    PAIRGORA_JUDGE_API_KEY: ${PAIRGORA_JUDGE_API_KEY:-}
    PAIRGORA_JUDGE_MODEL: ${PAIRGORA_JUDGE_MODEL:-}
    PAIRGORA_JUDGE_TIMEOUT: ${PAIRGORA_JUDGE_TIMEOUT:-}
    PAIRGORA_JUDGE_URL: ${PAIRGORA_JUDGE_URL:-}
    PAIRGORA_LOG_LEVEL: ${PAIRGORA_LOG_LEVEL:-}
    PAIRGORA_MATCHING: ${PAIRGORA_MATCHING:-}
    PAIRGORA_METRICS_TOKEN: ${PAIRGORA_METRICS_TOKEN:-}
    PAIRGORA_NOTIFY_URL: ${PAIRGORA_NOTIFY_URL:-}
    PAIRGORA_OAUTH_CLIENT_DOCUMENTS: ${PAIRGORA_OAUTH_CLIENT_DOCUMENTS:-}
    PAIRGORA_OIDC_CLIENT_ID: ${PAIRGORA_OIDC_CLIENT_ID:-}
    PAIRGORA_OIDC_CLIENT_SECRET: ${PAIRGORA_OIDC_CLIENT_SECRET:-}
    PAIRGORA_OIDC_DOMAINS: ${PAIRGORA_OIDC_DOMAINS:-}
    PAIRGORA_OIDC_ISSUER: ${PAIRGORA_OIDC_ISSUER:-}
    PAIRGORA_OIDC_NAME: ${PAIRGORA_OIDC_NAME:-}
    PAIRGORA_PASSWORDS: ${PAIRGORA_PASSWORDS:-}
    PAIRGORA_PRIVATE: ${PAIRGORA_PRIVATE:-}
    PAIRGORA_RATE_LIMITS: ${PAIRGORA_RATE_LIMITS:-}
    PAIRGORA_RATE_LIMIT_SCALE: ${PAIRGORA_RATE_LIMIT_SCALE:-}
    PAIRGORA_REGISTRATION: ${PAIRGORA_REGISTRATION:-}
    PAIRGORA_SEARCH_URL: ${PAIRGORA_SEARCH_URL:-}
    PAIRGORA_SECRET_KEY: ${PAIRGORA_SECRET_KEY:-}
    PAIRGORA_SEMANTIC: ${PAIRGORA_SEMANTIC:-}
    PAIRGORA_STANDING: ${PAIRGORA_STANDING:-}
  depends_on:
    db:
      condition: service_healthy
    search:
      condition: service_healthy
      required: false
  restart: unless-stopped
  stop_grace_period: 30s

services:
  db:
    image: postgres:17
    command: ["-c", "max_connections=200"]
    environment:
      POSTGRES_USER: pairgora
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "pairgora"]
      interval: 2s
      retries: 30
    volumes: ["db:/var/lib/postgresql/data"]
    restart: unless-stopped

  # Optional: COMPOSE_PROFILES=search PAIRGORA_SEARCH_URL=http://search:9200/pairgora
  # It asks for no password, so never publish its port.
  search:
    image: opensearchproject/opensearch:3.5.0
    profiles: [search]
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: ${OPENSEARCH_JAVA_OPTS:--Xms1g -Xmx1g}
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:9200/_cluster/health"]
      interval: 5s
      retries: 60
    volumes: ["search:/usr/share/opensearch/data"]
    restart: unless-stopped

  one:
    <<: *instance
    volumes: ["one:/data"]

  two:
    <<: *instance
    volumes: ["two:/data"]

  nginx:
    image: nginx:stable
    ports: ["8000:80"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      # nginx looks their addresses up once, so it restarts when they are replaced.
      one: {condition: service_started, restart: true}
      two: {condition: service_started, restart: true}
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{subnet: 172.29.80.0/24}]

volumes: {db: {}, search: {}, one: {}, two: {}}
