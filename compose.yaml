# The counter lab: docker compose run --rm benchmark demo
name: stampede

services:
  db:
    image: postgres:18.6-bookworm
    environment:
      POSTGRES_USER: counter_user
      POSTGRES_PASSWORD: counter_password
      POSTGRES_DB: counter_lab
    # Parallel scans need more than Docker's 64 MB.
    shm_size: 256mb
    volumes:
      - db-data:/var/lib/postgresql
      - ./sql:/sql:ro
    healthcheck:
      # Over TCP, since the image's first, temporary server answers on the Unix socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "counter_user", "-d", "counter_lab"]
      interval: 2s
      timeout: 5s
      retries: 30

  benchmark:
    build: .
    init: true
    environment:
      DATABASE_URL: postgresql://counter_user:counter_password@db:5432/counter_lab
      # Any other host in DATABASE_URL still needs a confirmation.
      STAMPEDE_TRUSTED_HOST: db
    depends_on:
      db:
        condition: service_healthy

volumes:
  db-data:
