# Adds to compose.yaml: submissions run in containers of their own.
# Whoever can use this socket is root on the host. See docs/operators.md.
services:
  server:
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
  worker:
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
