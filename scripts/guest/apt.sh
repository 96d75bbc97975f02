# shellcheck shell=bash
# The scripts that download packages for the guest source this file. They never install a package.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/smolder/guest

# start_download ARCHITECTURE [RELEASE]: moves to a scratch folder, and sets $apt to options that
# keep apt's state there. That lets apt run without root and for another architecture. With a
# RELEASE, such as bullseye, the packages come from that release, on the mirror that this host uses.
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
	if (($# > 1)); then
		local mirror
		# shellcheck disable=SC2016 # apt fills it in
		mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
			grep -m 1 '/debian/$') || mirror=http://deb.debian.org/debian
		# Debian moves a release to its archive some time after its support has ended.
		printf 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
			"$mirror" "$2" >sources.list
		apt+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
		apt-get "${apt[@]}" -qq update >&2 && return
		sed -i 's|] [^ ]*|] http://archive.debian.org/debian|' sources.list
	fi
	apt-get "${apt[@]}" -qq update >&2 || :
}

# keep_download FOLDER NAME moves the folder into the cache, unless another run has done so first.
keep_download() {
	mv -T "$1" "$cache/$2" || [[ -d $cache/$2 ]]
}
