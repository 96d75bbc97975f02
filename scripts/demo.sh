#!/bin/bash
# Starts an ordinary JVM, prints its hot spots and its waits, and draws both as flame graphs.
# Usage: demo.sh BUILD_FOLDER
set -euo pipefail

build=$1
out=$build/demo
if ((EUID != 0)); then
	echo "error: loading BPF programs needs root" >&2
	echo " hint: run \`sudo make demo\`" >&2
	exit 1
fi

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

mkdir -p "$out"
echo "Starting examples/java/Shop.java, with no JVM flag"
exec {shop_output}< <(exec java -cp "$build/examples/java" Shop 120)
shop=$!
trap 'kill $shop 2>/dev/null || :' EXIT
read -r -u "$shop_output" _ || { echo "error: the example did not start" >&2; exit 1; }

for event in cpu offcpu; do
	show "$build/smolder" -e $event -d 5 -f "$out/$event.txt" -f "$out/$event.svg" \
		-f "$out/$event.html" $shop
	# Only the tables are printed, because the stacks are easier to read in the graph.
	sed '/Top stacks/,$d' "$out/$event.txt"
done

out=$(realpath "$out")
cat <<END

The example has two planted faults. On the CPU, Shop\$Product.matches compiles a regular expression
for every product. Off the CPU, Shop.placeOrder holds a lock while Shop.chargeCard waits for a bank.

Open these in a browser. The .html files beside them add tables and a call tree.
  On the CPU:   file://$out/cpu.svg
  Off the CPU:  file://$out/offcpu.svg

Now try your own JVM: \`sudo $build/smolder ps\`, then \`sudo $build/smolder -d 10 PID\`.
END
