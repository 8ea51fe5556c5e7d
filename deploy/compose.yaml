# A course server with PostgreSQL, Redis and two workers. See docs/operators.md.
x-grader: &grader
  image: challenge-grader-server
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      PACKAGES: ${PACKAGES:-}
  init: true
  restart: unless-stopped
  environment:
    GRADER_DATABASE_URL: postgresql://grader:${DATABASE_PASSWORD:?Set it to letters and digits}@database/grader
    GRADER_REDIS_URL: redis://redis
    GRADER_SANDBOX: ${GRADER_SANDBOX:-auto}
  depends_on:
    database: {condition: service_healthy}
    redis: {condition: service_started}

services:
  server:
    <<: *grader
    command: [serve, /course, --host=0.0.0.0, --jobs=0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["${COURSE:?Set it to the absolute path of the course folder}:/course:ro"]

  worker:
    <<: *grader
    command: [worker, --jobs=2]
    scale: 2

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: grader
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set it to letters and digits}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=grader]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  database:
