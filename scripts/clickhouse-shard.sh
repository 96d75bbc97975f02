#!/bin/bash
# Runs one shard of a throw-away ClickHouse cluster of two, named `fleet`, in the foreground.
#
#   clickhouse-shard.sh DIR 1|2
#
# Shard N listens on 127.0.0.N. Both have the same HTTP port, as the hosts of a real cluster do.
# Whichever starts first picks free ports and writes them to DIR/ports, the HTTP port first.
# A shard that is started again in the same DIR finds its data.
set -euo pipefail

(($# == 2)) || { echo "usage: $0 DIR 1|2" >&2 && exit 2; }
mkdir -p "$1/shard-$2"
cluster=$(realpath "$1") shard=$2
home=$cluster/shard-$shard

# Below the range from which the kernel takes ports for outgoing connections.
pick_ports() {
	shuf -i 10000-32000 | grep -vxFf <(
		awk 'FNR > 1 { sub(/.*:/, "0x", $2); print $2 }' /proc/net/tcp* | xargs printf '%d\n'
	) | sed -n 1,3p | xargs
}

{
	flock 9
	[[ -s $cluster/ports ]] || pick_ports >"$cluster/ports"
} 9>"$cluster/ports.lock"
read -ra ports <"$cluster/ports"

cat >"$home/config.xml" <<EOF
<yandex>
  <logger><level>warning</level><log>$home/log</log></logger>
  <listen_host>127.0.0.$shard</listen_host>
  <http_port>${ports[0]}</http_port>
  <tcp_port>${ports[shard]}</tcp_port>
  <path>$home/data/</path>
  <tmp_path>$home/data/tmp/</tmp_path>
  <timezone>UTC</timezone>
  <users_config>users.xml</users_config>
  <default_profile>default</default_profile>
  <mark_cache_size>268435456</mark_cache_size>
  <remote_servers><fleet>
    <shard><replica><host>127.0.0.1</host><port>${ports[1]}</port></replica></shard>
    <shard><replica><host>127.0.0.2</host><port>${ports[2]}</port></replica></shard>
  </fleet></remote_servers>
</yandex>
EOF
cat >"$home/users.xml" <<EOF
<yandex>
  <profiles><default>
    <connect_timeout_with_failover_ms>2000</connect_timeout_with_failover_ms>
  </default></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.0/8</ip></networks>
    <profile>default</profile><quota>default</quota>
  </default></users>
</yandex>
EOF
cd "$home"
PATH=$PATH:/usr/sbin exec clickhouse-server --config-file="$home/config.xml"
