# shellcheck shell=bash
# Sourced by the scripts that download packages for the guest and never install them.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/smolder/guest

# start_download ARCHITECTURE: moves to a scratch folder, and sets $apt to options for a state of
# its own there, which lets apt run without root and for another architecture.
start_download() {
	mkdir -p "$cache"
	work=$(mktemp -d -p "$cache")
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
	mkdir -p lists/partial archives/partial
	touch status
	apt=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::State::status=$PWD/status"
		-o "Dir::State::extended_states=$PWD/extended" -o "Dir::Cache=$PWD"
		-o "APT::Architecture=$1" -o "APT::Architectures=$1"
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=1)
	apt-get "${apt[@]}" -qq update >&2 || :
}

# keep_download FOLDER NAME: of two runs at once, the first wins.
keep_download() {
	mv -T "$1" "$cache/$2" || [[ -d $cache/$2 ]]
}
