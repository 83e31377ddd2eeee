#!/usr/bin/env bash
# One model trained across two network namespaces, as two hosts. Run as root, in an empty folder.
set -euo pipefail
trap 'ip netns del lexigraph0; ip netns del lexigraph1' EXIT
ip netns add lexigraph0
ip netns add lexigraph1
ip link add wire netns lexigraph0 type veth peer name wire netns lexigraph1
options=(model=stgcn model.dropout=0 trainer.max_epochs=10 trainer.accelerator=cpu trainer.precision=32-true)
hosts=()
for host in 0 1; do
  ip -n "lexigraph$host" address add "10.99.0.$((host + 1))/24" dev wire
  ip -n "lexigraph$host" link set wire up
  ip -n "lexigraph$host" link set lo up
done
for host in 0 1; do
  ip netns exec "lexigraph$host" env MASTER_ADDR=10.99.0.1 MASTER_PORT=29500 NODE_RANK=$host GLOO_SOCKET_IFNAME=wire \
    lexigraph run "${options[@]}" +trainer.num_nodes=2 +trainer.strategy=ddp hydra.run.dir=two &
  hosts+=($!)
done
for host in "${hosts[@]}"; do wait "$host"; done
lexigraph run "${options[@]}" hydra.run.dir=one
paste <(cut -d, -f1,3,4 one/history.csv) <(cut -d, -f3,4 two/history.csv)
