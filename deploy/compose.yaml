# Polyarm with PostgreSQL and automatic HTTPS. docs/deployment.md says what to put in .env beside this file.
name: polyarm

services:
  polyarm:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      POLYARM_URL: https://${DOMAIN:?give the server's domain name}
      DATABASE_URL: postgresql://polyarm:${DATABASE_PASSWORD:?give random letters and digits}@database/polyarm
      PROLIFIC_API_TOKEN: ${PROLIFIC_API_TOKEN:-}
    volumes: [data:/data]
    depends_on:
      database: { condition: service_healthy }
    init: true
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: polyarm
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username polyarm
      interval: 5s
      retries: 20
    restart: unless-stopped

  https:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    restart: unless-stopped

volumes:
  data:
  database:
  certificates:
