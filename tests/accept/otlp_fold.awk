# Folds the first Profile in what `protoc --decode` prints for OTLP profiles.

function unquote(text) {
	sub(/^[^"]*"/, "", text)
	sub(/"$/, "", text)
	return text
}

/^ *[0-9]+[: ]/ { print "a field that the definition lacks: " $0 }
/^ *[a-z_]+ \{$/ { index_of[$1] = count[$1]++ }
$1 == "string_table:" { string[strings++] = unquote($0) }
$1 == "name_strindex:" { name[index_of["function_table"]] = $2 }
$1 == "function_index:" { function_of[index_of["location_table"]] = $2 }
$1 == "location_indices:" { stack[index_of["stack_table"]] = $2 " " stack[index_of["stack_table"]] }
$1 == "stack_index:" { current = $2 }
$1 == "samples" { has_values = 0 }
$1 == "values:" && count["profiles"] == 1 { sum[current] += $2; has_values = 1 }
$1 == "timestamps_unix_nano:" && count["profiles"] == 1 && !has_values { sum[current]++ }

END {
	for (current in sum) {
		depth = split(stack[current], locations, " ")
		for (i = 1; i <= depth; i++)
			printf "%s%s", string[name[function_of[locations[i]]]], i < depth ? ";" : " "
		printf "%.0f\n", sum[current]
	}
}
