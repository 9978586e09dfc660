# shellcheck shell=bash
#
# Debian packages without installing them.  Unpacking into a folder of our own
# needs no privileges and runs no package's scripts, so it cannot create or
# restart a cluster.

# apt-get and apt-cache, with package lists and downloads kept in the cache.
private_apt() {
	"apt-$1" --config-file "${cache:?}/apt/config" "${@:2}"
}

update_package_lists() {
	command -v apt-get >/dev/null || return 1
	[[ -z $(find "$cache/apt/updated" -mmin -60 2>/dev/null) ]] || return 0
	mkdir -p "$cache"/apt/{lists,archives}/partial
	cat >"$cache/apt/config" <<-EOF
		Dir::State::Lists "$cache/apt/lists";
		Dir::Cache "$cache/apt";
		Debug::NoLocking "true";
		APT::Sandbox::User "root";
		Acquire::Languages "none";
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOF
	say "Reading Debian's package lists"
	# An unrelated repository may be down.  If Debian's is, the download says so.
	! private_apt get -qq update --error-on=any || touch "$cache/apt/updated"
}

# Prints the major versions of PostgreSQL that apt offers, oldest first.
debian_postgres_versions() {
	private_apt cache search --names-only '^postgresql-[0-9]+$' |
		sed -E 's/^postgresql-([0-9]+) .*/\1/' | sort -n
}

# Downloads those of the packages, and of their dependencies, that the system lacks.
download_missing() {
	private_apt get -qq install --download-only --no-install-recommends --no-upgrade "$@"
}

download_alone() {
	(cd "$cache/apt/archives" && private_apt get -qq download "$@")
}

# unpack_downloads ROOT
unpack_downloads() {
	local root=$1 package
	rm -rf "$root.partial"
	for package in "$cache"/apt/archives/*.deb; do
		# The C library must remain the one that matches the system's loader.
		[[ $package == */libc6_* ]] || dpkg -x "$package" "$root.partial"
		rm "$package"
	done
	# The C library's linker scripts name their parts by absolute path.
	find "$root.partial" -type f -name 'lib[cm].so' -exec sed -i -E 's| /[^ ]*/| |g' {} +
	mv "$root.partial" "$root"
}

# prepend_path VARIABLE DIRECTORY...
prepend_path() {
	local variable=$1 directory
	for directory in "${@:2}"; do
		[[ ! -d $directory ]] || export "$variable=$directory${!variable:+:${!variable}}"
	done
}

# Lets the shell, the loader, the compiler and Python find what was unpacked under ROOT.
use_unpacked() {
	local root=$1
	prepend_path PATH "$root"/usr/{s,}bin
	prepend_path PYTHONPATH "$root/usr/lib/python3/dist-packages"
	prepend_path LD_LIBRARY_PATH "$root"/{,usr/}lib/*-linux-*
	prepend_path LIBRARY_PATH "$root"/usr/lib/*-linux-*
	prepend_path C_INCLUDE_PATH "$root"/usr/include{,/*-linux-*}
}

are_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]]
}

# Makes the packages usable, or fails if apt does not offer them.
provide_packages() {
	local root
	root=$cache/debian$(printf -- '-%s' "$@")
	PATH+=:/usr/sbin
	# Debian's modules are for its own Python, and another may come first.
	[[ $* != *python3-* ]] || prepend_path PATH /usr/bin
	are_installed "$@" && return
	if [[ ! -d $root ]]; then
		update_package_lists || return
		say "Unpacking $* into $root"
		download_missing "$@" || return
		unpack_downloads "$root"
	fi
	use_unpacked "$root"
}

have_build_tools() {
	{
		make --version && python3 -c 'import json' && gcc -E - <<<'#include <stdio.h>'
	} &>/dev/null
}

provide_build_tools() {
	local root=$cache/debian-tools
	have_build_tools && return
	if [[ ! -d $root ]]; then
		update_package_lists || die "install gcc, make and python3 first"
		say "Unpacking gcc, make and python3 into $root"
		download_missing gcc libc6-dev make python3
		unpack_downloads "$root"
	fi
	use_unpacked "$root"
	have_build_tools || die "gcc, make or python3 does not work; remove $root and try again"
}

have_protobuf() {
	{
		protoc --version && command -v protoc-gen-c &&
			gcc -E - <<<'#include <protobuf-c/protobuf-c.h>'
	} &>/dev/null
}

provide_debian_protobuf() {
	local root=$cache/debian-protobuf
	have_protobuf && return
	if [[ ! -d $root ]]; then
		update_package_lists || die "install protobuf-c and protoc first"
		say "Unpacking protobuf-c and protoc into $root"
		download_missing libprotobuf-c-dev protobuf-c-compiler protobuf-compiler
		# The first of those has a link to this library, which must be beside it.
		download_alone libprotobuf-c1
		unpack_downloads "$root"
	fi
	use_unpacked "$root"
	have_protobuf || die "protobuf-c does not work; remove $root and try again"
}

# unpack_postgres VERSION ROOT
unpack_postgres() {
	say "Unpacking PostgreSQL $1 into $2"
	# Of the server's headers, pg_locale.h includes ICU's.
	download_missing "postgresql-$1" libicu-dev
	# These belong together even if the system has some, and the headers' package
	# depends on all of clang, which we do not need.
	download_alone "postgresql-$1" "postgresql-client-$1" "postgresql-server-dev-$1"
	unpack_downloads "$2"
}
