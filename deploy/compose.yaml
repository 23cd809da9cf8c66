# Three NATS brokers and two Pawl processes. See "Containers" in docs/operations.md.
name: pawl

x-broker: &broker
  image: nats:2.15-alpine
  restart: unless-stopped
  # The brokers take no credentials, and hold the encryption keys, so only Pawl may reach them.
  networks: [brokers]
  configs: [nats.conf]
  entrypoint:
    - nats-server
    - --config=/nats.conf
    - --store_dir=/data
    - --cluster=nats://0.0.0.0:6222
    - --routes=nats://nats-1:6222,nats://nats-2:6222,nats://nats-3:6222

x-pawl: &pawl
  build: ..
  restart: unless-stopped
  depends_on: [nats-1, nats-2, nats-3]
  networks: [default, brokers]
  stop_grace_period: 30s # model calls under way get 20
  command: [serve, "--listen=0.0.0.0:8700", "--nats-url=nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222"]
  environment:
    PAWL_ADMIN_KEY: ${PAWL_ADMIN_KEY:?set it to a long random secret}
    OPENAI_BASE_URL:
    OPENAI_API_KEY:
    PAWL_MODEL:
    PAWL_MODEL_PRICE:

services:
  nats-1: {<<: *broker, command: [--name=nats-1], volumes: ["nats-1:/data"]}
  nats-2: {<<: *broker, command: [--name=nats-2], volumes: ["nats-2:/data"]}
  nats-3: {<<: *broker, command: [--name=nats-3], volumes: ["nats-3:/data"]}
  pawl-1: {<<: *pawl, ports: ["127.0.0.1:8700:8700"], volumes: ["pawl-1:/data"]}
  pawl-2: {<<: *pawl, ports: ["127.0.0.1:8701:8700"], volumes: ["pawl-2:/data"]}

configs:
  nats.conf:
    file: nats.conf

networks:
  brokers:
    internal: true

volumes:
  nats-1:
  nats-2:
  nats-3:
  pawl-1:
  pawl-2:
