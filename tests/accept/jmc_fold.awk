# Turns the allocations in a printout of Mission Control's tests into folded stacks with bytes.

function content(line) {
	sub(/^[^>]*>/, "", line)
	return line + 0
}

/^<event / { wanted = /path="jdk\.ObjectAllocation/; stack = ""; size = tlab_size = 0 }
/<frame / {
	split($0, parts, "\"")
	name = parts[2]
	sub(/\(.*/, "", name)
	sub(/#/, ".", name)
	stack = name (parts[6] > 0 ? ":" parts[6] : "") (stack == "" ? "" : ";") stack
}
/<allocationSize / { size = content($0) }
/<tlabSize / { tlab_size = content($0) }
/^<\/event>/ && wanted { print (stack == "" ? "[unknown]" : stack), (tlab_size ? tlab_size : size) }
