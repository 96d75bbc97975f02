#!/bin/bash
# Tests requests on a kernel without the socket tracepoints.
. tests/guest/check.sh

exec {output}< <(exec "$EXAMPLES/server" threads 600 </dev/null)
pid=$!
started+=("$pid")
read -r -u "$output" _ port
if is_linux_5_10; then
	refused 'cannot find requests: this kernel lacks' smolder --requests -d 1 "$pid"
	exit
fi

# The server closes the connection once it has written every reply.
cat >client <<-END
	exec 5<>/dev/tcp/127.0.0.1/$port
	for path in /wait/{300..302} '/stream/300?secret' /burn/300; do
		printf 'GET %s HTTP/1.1\r\n\r\n' "\$path" >&5
		while read -r line <&5 && [[ \$line != ok ]]; do :; done
	done
	printf 'GET /drop HTTP/1.1\r\n\r\n' >&5
	cat <&5
END
record requests --requests -p "$pid" -- bash client

view requests --where 'endpoint=GET /wait/{id}'
expect_share 80 ';await_backend;'
view requests --where 'endpoint=GET /stream/{id}'
expect_share 80 ';await_backend;'
view requests --where 'endpoint=GET /burn/{id}'
expect_share 80 ';compute'
smolder convert --by request --where 'endpoint=GET /wait/{id}' requests.pb.gz >by_request
grep -oE '\b[0-9a-f]{16}\b' by_request | sort -u >ids
expect_lines 3 ids .
if zgrep -qa secret requests.pb.gz; then fail "a query is in the profile"; fi
