#!/busybox sh
# shellcheck shell=sh
# The guest's first process: it mounts the host's folders, runs the tests and powers off.

# The host's /usr, and with it every usual command, is not there yet.
mount_at() {
	folder=$1
	shift
	/busybox mkdir -p "$folder" && /busybox mount "$@" "$folder"
}

# Linux 5.10 clears two buffers of this size for each request, though it reads a page at a time.
case $(/busybox uname -r) in
5.10.*) message_bytes=16384 ;;
*) message_bytes=512000 ;;
esac

share() {
	mount_at "$2" -t 9p -o "trans=virtio,version=9p2000.L,msize=$message_bytes,$3" "$1"
}

# shellcheck source=/dev/null
. /settings
mount_at /proc -t proc proc
mount_at /dev -t devtmpfs dev
mount_at /sys -t sysfs sys
mount_at /sys/fs/cgroup -t cgroup2 cgroup
mount_at /sys/kernel/tracing -t tracefs tracing
mount_at /dev/pts -t devpts pts
mount_at /dev/shm -t tmpfs shm
mount_at /tmp -t tmpfs tmp
/busybox ln -s /proc/self/fd /dev/fd
/busybox ln -s fd/0 /dev/stdin
/busybox ln -s fd/1 /dev/stdout
/busybox ln -s fd/2 /dev/stderr
/busybox hostname localhost
/busybox ip link set lo up
for module in /modules/*; do /busybox insmod "$module"; done

share usr /usr ro,cache=loose
share checkout "$CHECKOUT" ro,cache=loose
share build "$BUILD" ro,cache=loose
share results /results rw

export BUILD EXAMPLES="$BUILD/examples" HOME=/tmp PATH="$BUILD:/usr/sbin:/usr/bin"
# shellcheck disable=SC2086 # a list of paths
cd "$CHECKOUT" && scripts/run-each.sh $TESTS >>/results/output 2>&1
echo $? >/results/status
/busybox poweroff -f
