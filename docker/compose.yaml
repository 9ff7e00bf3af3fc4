# From the repository's root:
#   mkdir -p data/prepared
#   RUN_AS=$(id -u):$(id -g) docker compose -f docker/compose.yaml run --rm normalize
services:
  normalize: &normalize
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    image: audionorm:cpu
    user: ${RUN_AS:-10001:10001}
    network_mode: none
    volumes:
      - ../configs:/work/configs:ro
      - ../data/raw:/work/data/raw:ro
      - ../data/prepared:/work/data/prepared
    # path_prefix makes the trainer's lists hold the host's paths.
    command: [normalize, configs/generic.yaml, --set, "path_prefix=${PWD}/data/prepared"]

  normalize-gpu:
    <<: *normalize
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    image: audionorm:gpu
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
