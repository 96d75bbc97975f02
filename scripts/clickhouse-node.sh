#!/bin/bash
# Runs one node of a throw-away ClickHouse cluster of two shards, named `fleet`, in the foreground.
#
#   clickhouse-node.sh DIR 1|2|3|4|zookeeper
#
# Node N listens on 127.0.0.N, and nodes 1 and 2 are the shards. With REPLICATED=1, nodes 3 and 4 are
# their replicas, and all need the ZooKeeper. The nodes have the same HTTP port, as the hosts of a real
# cluster do. Whichever starts first picks free ports and writes them to DIR/ports, the HTTP port
# first. A node that is started again in the same DIR finds its data.
#
# The server is Debian's, unless CHDB_SERVER names the program of tests/accept/chdb_server.c.
set -euo pipefail

(($# == 2)) || { echo "usage: $0 DIR 1|2|3|4|zookeeper" >&2 && exit 2; }
mkdir -p "$1/node-$2"
cluster=$(realpath "$1") node=$2
home=$cluster/node-$node

# The ports lie below the range from which the kernel takes ports for outgoing connections.
pick_ports() {
	shuf -i 10000-32000 | grep -vxFf <(
		awk 'FNR > 1 { sub(/.*:/, "0x", $2); print $2 }' /proc/net/tcp* | xargs printf '%d\n'
	) | sed -n 1,7p | xargs
}

{
	flock 9
	[[ -s $cluster/ports ]] || pick_ports >"$cluster/ports"
} 9>"$cluster/ports.lock"
# The ports are, in order: HTTP, the native port of each of the four nodes, the port for copying
# parts, and ZooKeeper's port.
read -ra ports <"$cluster/ports"
cd "$home"

# The tick is short, because the session of a killed node lasts 20 ticks. Syncing is off, because
# data that is not synced still survives when a test kills the process.
if [[ $node == zookeeper ]]; then
	printf '%s\n' tickTime=500 "dataDir=$home/data" clientPortAddress=127.0.0.1 \
		"clientPort=${ports[6]}" admin.enableServer=false forceSync=no preAllocSize=1024 >zoo.cfg
	exec java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dzookeeper.jmx.log4j.disable=true \
		-cp /usr/share/java/zookeeper.jar org.apache.zookeeper.server.ZooKeeperServerMain zoo.cfg
fi

shard() {
	local member
	echo -n '<shard>'
	for member in $1 ${REPLICATED:+$(($1 + 2))}; do
		echo -n "<replica><host>127.0.0.$member</host><port>${ports[member]}</port></replica>"
	done
	echo '</shard>'
}

replication="<interserver_http_host>127.0.0.$node</interserver_http_host>
  <interserver_http_port>${ports[5]}</interserver_http_port>
  <zookeeper><node><host>127.0.0.1</host><port>${ports[6]}</port></node></zookeeper>"
cat >config.xml <<EOF
<yandex>
  <logger><level>warning</level><log>$home/log</log></logger>
  <listen_host>127.0.0.$node</listen_host>
  <http_port>${ports[0]}</http_port>
  <tcp_port>${ports[node]}</tcp_port>
  <path>$home/data/</path>
  <tmp_path>$home/data/tmp/</tmp_path>
  <timezone>UTC</timezone>
  <users_config>$home/users.xml</users_config>
  <default_profile>default</default_profile>
  <mark_cache_size>268435456</mark_cache_size>
  <remote_servers><fleet>$(shard 1)$(shard 2)</fleet></remote_servers>
  ${REPLICATED:+$replication}
</yandex>
EOF

# login NAME prints a user whose profile has the same name.
login() {
	echo "<$1><password/><networks><ip>127.0.0.0/8</ip></networks>"
	echo "<profile>$1</profile><quota>default</quota></$1>"
}

# The logins beside the default one have profiles that Smolder must cope with.
cat >users.xml <<EOF
<yandex>
  <profiles>
    <default>
      <connect_timeout_with_failover_ms>2000</connect_timeout_with_failover_ms>
      <fsync_metadata>0</fsync_metadata>
    </default>
    <reader><join_use_nulls>1</join_use_nulls><readonly>1</readonly></reader>
    <hasty>
      <join_use_nulls>1</join_use_nulls>
      ${CHDB_SERVER:+<async_insert>1</async_insert><wait_for_async_insert>0</wait_for_async_insert>}
    </hasty>
  </profiles>
  <quotas><default/></quotas>
  <users>$(login default)$(login reader)$(login hasty)</users>
</yandex>
EOF
if [[ -n ${CHDB_SERVER-} ]]; then
	exec "$CHDB_SERVER" --config-file="$home/config.xml" --path="$home/data" --log-level=warning \
		--query="SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
			SELECT sleepEachRow(1) FROM numbers(7200) SETTINGS max_block_size = 1 FORMAT Null"
fi
PATH=$PATH:/usr/sbin exec clickhouse-server --config-file="$home/config.xml"
